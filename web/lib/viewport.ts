import { useSyncExternalStore } from 'react';

const wideMediaQuery = matchMedia('(min-width: 1200px)');
/** The complement of Tailwind's `md` breakpoint. */
const narrowMediaQuery = matchMedia('(width < 768px)');

/** Returns whether the viewport is wide enough for a third column. */
export function isWideViewport(): boolean {
  return wideMediaQuery.matches;
}

/** Returns whether the viewport has room for only one column. */
export function isNarrowViewport(): boolean {
  return narrowMediaQuery.matches;
}

export function useWideViewport(): boolean {
  return useSyncExternalStore(subscribe, isWideViewport);
}

export function useNarrowViewport(): boolean {
  return useSyncExternalStore(subscribe, isNarrowViewport);
}

function subscribe(listener: () => void): () => void {
  const controller = new AbortController();
  for (const query of [wideMediaQuery, narrowMediaQuery]) query.addEventListener('change', listener, controller);
  return () => controller.abort();
}
