import type { CommandRecord } from '../contracts/commands.ts';
import type { Problem } from '../contracts/errors.ts';
import type { StoredEvent } from '../contracts/events.ts';
import { type Message, getMessageText } from '../contracts/messages.ts';
import { type Approval, hasRunEnded, type Run } from '../contracts/records.ts';
import type { Waybill } from '../contracts/waybill.ts';
import type { Store } from '../store/store.ts';
import { interruptOrphanedRuns } from './finalize.ts';
import type { RunQueue } from './queue.ts';

/** A run's events with their records resolved. The `text` updates of a reply concatenate to its message. */
export type RunUpdate =
  | { type: 'started' }
  | { type: 'delivered'; waybill: Waybill }
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'message'; message: Message }
  | { type: 'notice'; notice: Problem }
  | { type: 'approval'; approval: Approval }
  | { type: 'command'; command: CommandRecord }
  | { type: 'output'; command: string; text: string }
  | { type: 'ended'; run: Run };

/** Yields the updates of a run from start to end, whichever process executes it. */
export async function* followRun(app: { store: Store; queue: RunQueue }, id: string): AsyncGenerator<RunUpdate> {
  const { store, queue } = app;
  const reply = { streamed: '' };
  let cursor = 0;
  for (;;) {
    // The status is read before the events, so that no event of an ended run is missed.
    const run = store.runs.require(id);
    const events = store.events.listAfter(cursor, id);
    for (const event of events) yield* toRunUpdates(store, run, event, reply);
    cursor = events.at(-1)?.event ?? cursor;
    if (events.length > 0) continue;
    if (hasRunEnded(run)) return yield { type: 'ended', run };
    queue.throwIfFailed(run.thread);
    interruptOrphanedRuns(store, run.thread);
    await store.events.waitForChange();
  }
}

export async function waitForRun(app: { store: Store; queue: RunQueue }, id: string): Promise<Run> {
  for await (const update of followRun(app, id)) if (update.type === 'ended') return update.run;
  return app.store.runs.require(id);
}

/** Returns the text of the run's last non-empty assistant message. */
export function getFinalReply(store: Store, run: Run): string {
  const texts = store.messages
    .listByRun(run.id)
    .flatMap((message) => (message.role === 'assistant' ? [getMessageText(message)] : []));
  return texts.findLast((text) => text !== '') ?? '';
}

function* toRunUpdates(store: Store, run: Run, event: StoredEvent, reply: { streamed: string }): Generator<RunUpdate> {
  if (event.type === 'run' && event.status === 'running') yield { type: 'started' };
  if (event.type === 'delivered') yield { type: 'delivered', waybill: store.runs.getWaybill(run) };
  if (event.type === 'notice') yield { type: 'notice', notice: event.notice };
  if (event.type === 'command') yield { type: 'command', command: event.command };
  if (event.type === 'output') yield { type: 'output', command: event.command, text: event.text };
  if (event.type === 'delta') {
    if (event.kind === 'text') reply.streamed += event.text;
    yield { type: event.kind, text: event.text };
  }
  const approval = event.type === 'approval' ? store.approvals.get(event.approval) : undefined;
  if (approval && event.type === 'approval' && approval.status === event.status) yield { type: 'approval', approval };

  const message = event.type === 'message' ? store.messages.get(run.thread, event.seq) : undefined;
  if (!message) return;
  if (message.role === 'assistant') {
    const text = getMessageText(message);
    const unstreamedText = text.startsWith(reply.streamed) ? text.slice(reply.streamed.length) : `\n${text}`;
    if (unstreamedText) yield { type: 'text', text: unstreamedText };
  }
  if (message.role === 'assistant' || message.role === 'summary') reply.streamed = '';
  yield { type: 'message', message };
}
