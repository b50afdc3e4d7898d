// Browsers allow six connections per host, so one tab holds the event stream and relays it to the others.
import type { StoredEvent } from '../../src/contracts/events.ts';
import { getPageKey } from './page-key.ts';

const CHANNEL_NAME = 'waybill:events';
const RETRY_DELAY_MS = 1000;
/** Three times the server's ping interval. */
const IDLE_TIMEOUT_MS = 15_000;

export type StreamMessage = { type: 'event'; event: StoredEvent } | { type: 'open' | 'error' | 'files' | 'workspace' };

/**
 * Calls `listener` with the server's events after `cursor` for the lifetime of the page. `isLeader` is true in exactly
 * one tab: the one that had the focus last, since a browser throttles the timers of hidden tabs.
 */
export function subscribeToEvents(cursor: number, listener: (message: StreamMessage, isLeader: boolean) => void): void {
  const channel = new BroadcastChannel(CHANNEL_NAME);
  const dispatchMessage = (message: StreamMessage, isLeader: boolean): void => {
    if (message.type === 'event') cursor = message.event.event;
    if (isLeader) channel.postMessage(message);
    listener(message, isLeader);
  };
  channel.addEventListener('message', ({ data }) => dispatchMessage(data, false));

  let currentRequest: AbortController | undefined;
  const requestLeadership = (steal: boolean): void => {
    currentRequest?.abort();
    const { signal } = (currentRequest = new AbortController());
    const holdStream = (): Promise<void> =>
      streamEvents(
        () => cursor,
        (message) => dispatchMessage(message, true),
        signal,
      );
    // The request rejects when another tab steals the lock. This tab then queues for it again.
    navigator.locks
      .request(CHANNEL_NAME, steal ? { steal } : { signal }, holdStream)
      .catch(() => signal.aborted || requestLeadership(false));
  };
  document.addEventListener('visibilitychange', () => document.hidden || requestLeadership(true));
  window.addEventListener('focus', () => requestLeadership(true));
  requestLeadership(!document.hidden);
}

/** Reads the event stream until `signal` aborts, and resumes from `getCursor()` after a disconnect. */
function streamEvents(
  getCursor: () => number,
  listener: (message: StreamMessage) => void,
  signal: AbortSignal,
): Promise<void> {
  let source: EventSource | undefined;
  let timer: number | undefined;
  const scheduleReconnect = (delayMs: number): void => {
    clearTimeout(timer);
    timer = window.setTimeout(connect, delayMs);
  };
  const connect = (): void => {
    source?.close();
    source = new EventSource(`/api/events?key=${getPageKey()}&after=${getCursor()}`);
    scheduleReconnect(IDLE_TIMEOUT_MS);
    for (const type of ['open', 'files', 'workspace'] as const) source.addEventListener(type, () => listener({ type }));
    source.addEventListener('ping', () => scheduleReconnect(IDLE_TIMEOUT_MS));
    source.addEventListener('message', ({ data }) => listener({ type: 'event', event: JSON.parse(data) }));
    source.addEventListener('error', () => {
      source?.close();
      listener({ type: 'error' });
      scheduleReconnect(RETRY_DELAY_MS);
    });
  };
  if (signal.aborted) return Promise.resolve();
  connect();
  return new Promise((resolve) =>
    signal.addEventListener('abort', () => (clearTimeout(timer), source?.close(), resolve())),
  );
}
