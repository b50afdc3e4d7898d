import { createUsageError } from '../../contracts/errors.ts';
import type { Message } from '../../contracts/messages.ts';
import type { TimelinePage } from '../../contracts/ui/timeline.ts';
import type { Store } from '../../store/store.ts';
import { listPendingSteering } from '../../store/tables/work-state.ts';
import type { App } from '../app.ts';
import { requireThread, type ProjectLocation } from '../project/location.ts';
import { buildTimelineEntries } from './timeline-entries.ts';

const MESSAGES_PER_PAGE = 120;

/**
 * A position in a thread: the `seq` of the first message and the `number` of the first run after it. Both are needed
 * because a run may have no messages.
 */
interface TimelineCursor {
  seq: number;
  number: number;
}

/**
 * Returns one timeline page. It ends at `range.before`, or at the end of the thread, and starts at `range.from`, or one
 * page earlier. A page never splits a run.
 */
export function getTimelinePage(
  app: App,
  location: ProjectLocation,
  id: string,
  range: { from?: string; before?: string },
): TimelinePage {
  const { store } = app;
  requireThread(app, location, id);
  // Read in one transaction, so that the streamed text, the messages and the event id are consistent.
  return store.db.transaction(() => {
    const end = range.before
      ? parseCursor(range.before)
      : { seq: store.messages.getNextSeq(id), number: (store.runs.list(id, 1)[0]?.number ?? 0) + 1 };
    const start = range.from ? parseCursor(range.from) : findPageStart(store, id, end);
    const messages = store.messages
      .listAfter(id, start.seq - 1, Math.max(0, end.seq - start.seq))
      .filter(({ seq }) => seq < end.seq);
    const runs = store.runs.list(id, Math.max(0, end.number - start.number), end.number);
    const activeRun = runs.find((run) => run.status === 'running');
    const entries = buildTimelineEntries(messages, runs, (run) => store.approvals.listByRun(id, run.id));
    return {
      entries: activeRun ? insertPendingSteering(store, entries, activeRun.id) : entries,
      start: `${start.seq}.${start.number}`,
      has_earlier: start.seq > 1,
      streamed: activeRun ? store.events.getStreamedText(activeRun.id) : '',
      streamed_reasoning: activeRun ? store.events.getStreamedText(activeRun.id, 'reasoning') : '',
      event: store.events.getLastId(),
    };
  });
}

/** Shows the steering messages that `run` has not consumed yet just before its outcome. */
function insertPendingSteering(store: Store, entries: TimelinePage['entries'], run: string): TimelinePage['entries'] {
  const pending = listPendingSteering(store.db, run).map(({ id, text, from }) => {
    return {
      type: 'text',
      key: `steering-${id}`,
      state: 'active',
      role: 'user',
      seq: 0,
      text,
      from,
      pending: true,
    } as const;
  });
  return entries.flatMap((entry) => (entry.type === 'outcome' && entry.run.id === run ? [...pending, entry] : [entry]));
}

function findPageStart(store: Store, thread: string, end: TimelineCursor): TimelineCursor {
  const messages = store.messages.listBefore(thread, end.seq, MESSAGES_PER_PAGE, 'all');
  const [first] = messages;
  if (!first || messages.length < MESSAGES_PER_PAGE) return { seq: 1, number: 1 };
  const run = messages.find((message): message is Message & { run: string } => message.run !== null)?.run;
  const seq = Math.min(first.seq, (run && store.messages.listByRun(run)[0]?.seq) || Infinity);
  if (store.messages.listBefore(thread, seq, 1, 'all').length === 0) return { seq: 1, number: 1 };
  const number = run ? store.runs.require(run).number : findFirstRunNumber(store, thread, first.at, end.number);
  return { seq, number };
}

/**
 * Returns the number of the first run that had not ended before `timestamp`. Used for a page whose messages belong to
 * no run, such as the start of a fork.
 */
function findFirstRunNumber(store: Store, thread: string, timestamp: number, endNumber: number): number {
  return (
    (store.runs.findLatest(thread, (run) => run.number < endNumber && (run.ended_at ?? Infinity) < timestamp)?.number ??
      0) + 1
  );
}

function parseCursor(text: string): TimelineCursor {
  const [, seq, number] = /^(\d{1,15})\.(\d{1,15})$/.exec(text) ?? [];
  if (!seq || !number) throw createUsageError('bad_cursor', `Invalid timeline cursor "${text}"; expected SEQ.NUMBER.`);
  return { seq: Number(seq), number: Number(number) };
}
