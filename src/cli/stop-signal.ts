import { createOperationError } from '../contracts/errors.ts';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `operation` with a signal that aborts on SIGINT, SIGTERM or SIGHUP, so that it can end cleanly. */
export async function withStopSignal<T>(operation: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stop = (): void => controller.abort(createOperationError('stopped', 'The command was stopped.'));
  using _listeners = listenForSignals(STOP_SIGNALS, stop);
  return await operation(controller.signal);
}

/** Calls `listener` on the first occurrence of each of `signals`, until the result is disposed. */
export function listenForSignals(signals: readonly NodeJS.Signals[], listener: () => void): Disposable {
  const listeners = new DisposableStack();
  for (const signal of signals) {
    process.once(signal, listener);
    listeners.defer(() => process.off(signal, listener));
  }
  return listeners;
}
