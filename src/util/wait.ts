import { setTimeout as delay } from 'node:timers/promises';

type Falsy = false | null | undefined;
type Condition<T> = () => T | Falsy | Promise<T | Falsy>;

export interface ChangeSource {
  /** Resolves when the state may have changed, and at the latest after the source's own polling interval. */
  waitForChange(): Promise<void>;
}

/** The condition is evaluated again after each `intervalMs`, or after each change of `source`. */
type WaitOptions = ({ intervalMs: number } | { source: ChangeSource }) & { signal?: AbortSignal };

/**
 * Evaluates `condition` until it returns a truthy value, and returns that value. Returns undefined if it is still falsy
 * after `timeoutMs`. Rejects with the reason of `signal`, which is checked before each evaluation.
 */
export function waitUntil<T>(
  condition: Condition<T>,
  options: WaitOptions & { timeoutMs: number },
): Promise<T | undefined>;
export function waitUntil<T>(condition: Condition<T>, options: WaitOptions): Promise<T>;
export async function waitUntil<T>(
  condition: Condition<T>,
  options: WaitOptions & { timeoutMs?: number },
): Promise<T | undefined> {
  const deadline = Date.now() + (options.timeoutMs ?? Infinity);
  for (;;) {
    options.signal?.throwIfAborted();
    const result = condition();
    // A synchronous result is not awaited, so that no change can occur between the evaluation and the subscription.
    const value = result instanceof Promise ? await result : result;
    if (value) return value;
    if (Date.now() >= deadline) return undefined;
    await ('source' in options ? options.source.waitForChange() : delay(options.intervalMs));
  }
}
