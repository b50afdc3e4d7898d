import type { StoredEvent } from '../../src/contracts/events.ts';
import { createStore, type Store } from '../lib/store.ts';

/** The length of the end of an output that is shown while its command runs. */
export const MAX_LIVE_OUTPUT_CHARS = 20_000;

type OutputEvent = Extract<StoredEvent, { type: 'output' }>;

/** For each running command, enough of its latest output events to fill `MAX_LIVE_OUTPUT_CHARS`. */
export const outputStore: Store<Record<string, OutputEvent[]>> = createStore({});

export function appendOutput(event: OutputEvent): void {
  const previous = outputStore.get()[event.command] ?? [];
  if (event.event <= (previous.at(-1)?.event ?? 0)) return;
  const events = [...previous, event];
  let charCount = 0;
  const firstIndex = events.findLastIndex(({ text }) => (charCount += text.length) >= MAX_LIVE_OUTPUT_CHARS);
  outputStore.set({ ...outputStore.get(), [event.command]: events.slice(Math.max(0, firstIndex)) });
}

export function clearOutput(command: string): void {
  const { [command]: _, ...others } = outputStore.get();
  outputStore.set(others);
}
