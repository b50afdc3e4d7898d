import { ChevronsDown } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { joinClassNames } from '../lib/class-names.ts';

/** A scroll container that says so while content is below its visible area: not every system shows a scrollbar. */
export function ClippedContent({ className, children }: { className: string; children: ReactNode }): ReactNode {
  const containerRef = useRef<HTMLDivElement>(null);
  const [scrollerWithMore, setScrollerWithMore] = useState<Element>();
  // A virtual list inside the container scrolls by itself.
  const findScrollerWithMore = (): void =>
    setScrollerWithMore(
      [containerRef.current!, ...containerRef.current!.querySelectorAll('[role=list], [role=table]')].find(
        ({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight > 4,
      ),
    );
  useLayoutEffect(() => {
    const observer = new ResizeObserver(findScrollerWithMore);
    observer.observe(containerRef.current!.firstElementChild!);
    observer.observe(containerRef.current!);
    return () => observer.disconnect();
  }, []);
  return (
    <div className="relative">
      <div
        ref={containerRef}
        tabIndex={0}
        className={joinClassNames('overflow-auto', className)}
        onScrollCapture={findScrollerWithMore}
      >
        <div>{children}</div>
      </div>
      {scrollerWithMore && (
        <button
          type="button"
          className="absolute bottom-1.5 left-1/2 z-10 flex -translate-x-1/2 items-center gap-1 rounded-full border border-edge bg-sheet px-2.5 py-0.5 text-xs font-medium shadow-float"
          onClick={() => scrollerWithMore.scrollBy({ top: scrollerWithMore.clientHeight * 0.8 })}
        >
          <ChevronsDown />
          More below
        </button>
      )}
    </div>
  );
}
