import { useEffect, useState } from 'react';

/** Returns `value` once it has been unchanged for `delayMs`. */
export function useDebouncedValue<T>(value: T, delayMs: number): T {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return debouncedValue;
}

/** Returns whether the component has been mounted for at least `delayMs`. */
export function useMountDelay(delayMs: number): boolean {
  const [hasElapsed, setElapsed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setElapsed, delayMs, true);
    return () => clearTimeout(timer);
  }, [delayMs]);
  return hasElapsed;
}
