import type { StoredEvent } from '../../src/contracts/events.ts';
import { createStore, type Store } from '../lib/store.ts';

export type Delta = Extract<StoredEvent, { type: 'delta' }>;

/** The open thread's streamed text that is newer than its last fetched timeline. */
export const deltaStore: Store<Delta[]> = createStore<Delta[]>([]);

/** Appends `delta` unless it is a repeat, which can arrive when another tab takes over the event stream. */
export function appendDelta(delta: Delta): void {
  const deltas = deltaStore.get();
  const previous = deltas.findLast(({ run }) => run === delta.run);
  if (!previous || previous.event < delta.event) deltaStore.set([...deltas, delta]);
}

/** Joins the text of the `deltas` of one `run` and `kind` that follow the event id `after`. */
export function joinDeltas(deltas: Delta[], run: string, kind: Delta['kind'], after: number): string {
  const newer = deltas.filter((delta) => delta.run === run && delta.kind === kind && delta.event > after);
  return newer.map((delta) => delta.text).join('');
}
