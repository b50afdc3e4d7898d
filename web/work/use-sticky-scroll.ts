import { type RefObject, useLayoutEffect, useRef } from 'react';

/** Within this distance of the end, the view scrolls automatically with new content. */
const STICKY_THRESHOLD_PX = 48;

/**
 * Keeps a scroll container at its end when it or its content is resized, until the user scrolls away. Returns the ref
 * that enables this.
 */
export function useStickyScroll(scrollRef: RefObject<HTMLElement | null>): RefObject<boolean> {
  const isStickyRef = useRef(true);
  useLayoutEffect(() => {
    const element = scrollRef.current!;
    let { scrollTop: previousTop, clientHeight: previousHeight } = element;
    const onScroll = (): void => {
      const distanceToEnd = element.scrollHeight - element.scrollTop - element.clientHeight;
      // When the container grows, as when the composer is cleared, `scrollTop` decreases without user input.
      if (element.scrollTop < previousTop)
        isStickyRef.current &&= distanceToEnd < STICKY_THRESHOLD_PX || element.clientHeight > previousHeight;
      else if (distanceToEnd < STICKY_THRESHOLD_PX) isStickyRef.current = true;
      previousTop = element.scrollTop;
    };
    const onWheel = ({ deltaY }: WheelEvent): void =>
      void (isStickyRef.current &&= deltaY >= 0 || element.scrollTop === 0);
    const resizeObserver = new ResizeObserver(() => {
      previousHeight = element.clientHeight;
      if (isStickyRef.current) element.scrollTo({ top: element.scrollHeight });
    });
    for (const target of [element, ...element.children]) resizeObserver.observe(target);
    element.addEventListener('scroll', onScroll, { passive: true });
    element.addEventListener('wheel', onWheel, { passive: true });
    return () => {
      resizeObserver.disconnect();
      element.removeEventListener('scroll', onScroll);
      element.removeEventListener('wheel', onWheel);
    };
  }, [scrollRef]);
  return isStickyRef;
}
