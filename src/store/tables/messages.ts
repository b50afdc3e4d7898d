import type { Message, MessageContent, MessageState } from '../../contracts/messages.ts';
import type { EventRepository } from './events.ts';
import { indexMessage, indexThreadMessages } from '../thread-index/documents.ts';
import type { Database } from '../sqlite.ts';
import type { ThreadRepository } from './threads.ts';

type Row = Pick<Message, 'seq' | 'run' | 'state' | 'at'> & { content: string };

export interface MessageStateChange {
  seq: number;
  from: MessageState;
  to: MessageState;
}

const SELECT_SQL = 'SELECT seq, run, state, at, content FROM messages';

const SEQ_IN_LIST_SQL = 'seq IN (SELECT value FROM json_each(?))';

export class MessageRepository {
  readonly #db: Database;
  readonly #events: EventRepository;
  readonly #threads: ThreadRepository;
  readonly #now: () => number;

  constructor(db: Database, events: EventRepository, threads: ThreadRepository, now: () => number) {
    this.#db = db;
    this.#events = events;
    this.#threads = threads;
    this.#now = now;
  }

  getNextSeq(thread: string): number {
    return (
      (this.#db.get<{ last: number | null }>('SELECT max(seq) AS last FROM messages WHERE thread = ?', thread)?.last ??
        0) + 1
    );
  }

  append(thread: string, run: string | null, content: MessageContent): Message {
    return this.#db.transaction(() => {
      const row: Row = {
        seq: this.getNextSeq(thread),
        run,
        state: 'active',
        at: this.#now(),
        content: JSON.stringify(content),
      };
      this.#db.run(
        'INSERT INTO messages (thread, seq, run, role, state, at, content) VALUES (?, ?, ?, ?, ?, ?, ?)',
        thread,
        row.seq,
        run,
        content.role,
        row.state,
        row.at,
        row.content,
      );
      indexMessage(this.#db, thread, row.seq, content);
      this.#threads.touch(thread);
      this.#events.publish(thread, run, { type: 'message', seq: row.seq });
      return parseMessageRow(row);
    });
  }

  get(thread: string, seq: number): Message | undefined {
    const row = this.#db.get<Row>(`${SELECT_SQL} WHERE thread = ? AND seq = ?`, thread, seq);
    return row && parseMessageRow(row);
  }

  /** Returns the messages that the next model request is built from. */
  listActive(thread: string): Message[] {
    return this.#db
      .all<Row>(`${SELECT_SQL} WHERE thread = ? AND state = 'active' ORDER BY seq`, thread)
      .map(parseMessageRow);
  }

  listInjections(thread: string): Extract<Message, { role: 'context' }>[] {
    return this.#db
      .all<Row>(`${SELECT_SQL} WHERE thread = ? AND state = 'active' AND role = 'context' ORDER BY seq`, thread)
      .map(parseMessageRow)
      .filter((message) => message.role === 'context');
  }

  listByRun(run: string): Message[] {
    return this.#db.all<Row>(`${SELECT_SQL} WHERE run = ? ORDER BY seq`, run).map(parseMessageRow);
  }

  /** Returns the last `limit` messages before `seq`, oldest first. */
  listBefore(thread: string, seq: number, limit: number, stateFilter: 'active' | 'all'): Message[] {
    const filter = stateFilter === 'active' ? `AND state = 'active'` : '';
    return this.#db
      .all<Row>(`${SELECT_SQL} WHERE thread = ? AND seq < ? ${filter} ORDER BY seq DESC LIMIT ?`, thread, seq, limit)
      .map(parseMessageRow)
      .toReversed();
  }

  /** Returns up to `limit` messages in any state after `seq`, oldest first. */
  listAfter(thread: string, seq: number, limit: number = -1): Message[] {
    return this.#db
      .all<Row>(`${SELECT_SQL} WHERE thread = ? AND seq > ? ORDER BY seq LIMIT ?`, thread, seq, limit)
      .map(parseMessageRow);
  }

  /**
   * Sets the active messages in `seqs` to `state`, and marks the ledger stale so that the next delivery rebuilds the
   * conversation.
   */
  deactivate(thread: string, seqs: number[], state: Exclude<MessageState, 'active'>): number {
    return this.#db.transaction(() => {
      const rowCount = this.#db.run(
        `UPDATE messages SET state = ? WHERE thread = ? AND state = 'active' AND ${SEQ_IN_LIST_SQL}`,
        state,
        thread,
        JSON.stringify(seqs),
      );
      if (rowCount > 0) this.#markLedgerStale(thread, `messages were ${state}`);
      return rowCount;
    });
  }

  /** Calls `change`, and returns the state transitions that it made to the messages of `thread`. */
  trackStateChanges(thread: string, change: () => unknown): MessageStateChange[] {
    const listStates = (): Pick<Message, 'seq' | 'state'>[] =>
      this.#db.all('SELECT seq, state FROM messages WHERE thread = ? ORDER BY seq', thread);
    const previousStates = listStates();
    change();
    const states = listStates();
    return previousStates.flatMap(({ seq, state: from }, index) => {
      const to = states[index]!.state;
      return from === to ? [] : [{ seq, from, to }];
    });
  }

  /** Reverts those of `changes` that are still in effect. Returns the number of messages that are active again. */
  revertStateChanges(thread: string, changes: MessageStateChange[]): number {
    return this.#db.transaction(() => {
      const sql = 'UPDATE messages SET state = ? WHERE thread = ? AND seq = ? AND state = ?';
      const reverted = changes.filter(({ seq, from, to }) => this.#db.run(sql, from, thread, seq, to) > 0);
      if (reverted.length > 0) this.#markLedgerStale(thread, 'messages were restored');
      return reverted.filter(({ from }) => from === 'active').length;
    });
  }

  #markLedgerStale(thread: string, reason: string): void {
    const ledger = this.#threads.state.get(thread, 'ledger');
    if (ledger) this.#threads.state.set(thread, 'ledger', { ...ledger, stale: reason });
    this.#threads.touch(thread);
    this.#events.publish(thread, null, { type: 'history' });
  }

  /** Deactivates every message except the injections. */
  clearHistory(thread: string): number {
    const rows = this.#db.all<{ seq: number }>(
      `SELECT seq FROM messages WHERE thread = ? AND state = 'active' AND role != 'context'`,
      thread,
    );
    return this.deactivate(
      thread,
      rows.map((row) => row.seq),
      'forgotten',
    );
  }

  /** Assigns the unanswered prompt `seq` to the `run` that retries it. */
  reassign(thread: string, seq: number, run: string): void {
    this.#db.run('UPDATE messages SET run = ? WHERE thread = ? AND seq = ?', run, thread, seq);
    this.#events.publish(thread, run, { type: 'history' });
  }

  /**
   * Returns the `seq` of each message in the conversation up to `throughSeq`, as it was before any later compaction.
   */
  listSeqsThrough(thread: string, throughSeq: number): number[] {
    const rows = this.#db.all<Pick<Message, 'seq' | 'run' | 'role' | 'state'>>(
      'SELECT seq, run, role, state FROM messages WHERE thread = ? ORDER BY seq',
      thread,
    );
    const summaries = rows.filter(({ role }) => role === 'summary');
    const isCompactedLater = summaries.some(({ seq, state }) => seq > throughSeq && state === 'active');
    const previousSummary = summaries.findLast(({ seq, state }) => seq <= throughSeq && state !== 'undone');
    // A compaction in the middle of a run leaves that run's own prompt in place.
    const survivedPreviousCompaction = ({ seq, run, role }: (typeof rows)[number]): boolean =>
      !previousSummary ||
      seq >= previousSummary.seq ||
      (role === 'user' && run !== null && run === previousSummary.run);
    return rows
      .filter(
        (row) =>
          row.seq <= throughSeq &&
          (row.state === 'active' ||
            (row.state === 'compacted' && isCompactedLater && survivedPreviousCompaction(row))),
      )
      .map(({ seq }) => seq);
  }

  /**
   * Removes `run` from the conversation. If it was compacted into a summary, the messages that preceded the run are
   * reactivated instead.
   */
  undo(thread: string, run: string): number {
    return this.#db.transaction(() => {
      const runMessages = this.listByRun(run);
      if (!runMessages[0]) return 0;
      const firstSeq = runMessages[0].seq;
      const reactivatedSeqs = this.listSeqsThrough(thread, firstSeq - 1);
      const undoneMessages = this.listAfter(thread, firstSeq - 1).filter(
        (message) => message.run === run || message.role === 'summary',
      );
      this.#db.run(
        `UPDATE messages SET state = 'active' WHERE thread = ? AND state = 'compacted' AND ${SEQ_IN_LIST_SQL}`,
        thread,
        JSON.stringify([...reactivatedSeqs, ...undoneMessages.map(({ seq }) => seq)]),
      );
      return this.deactivate(
        thread,
        undoneMessages.map(({ seq }) => seq),
        'undone',
      );
    });
  }

  /** Copies messages into a fork. They keep their `seq`, which the ledger refers to. */
  copy(sourceThread: string, targetThread: string, seqs: number[]): void {
    this.#db.run(
      `INSERT INTO messages (thread, seq, run, role, state, at, content)
       SELECT ?, seq, NULL, role, 'active', at, content FROM messages WHERE thread = ? AND ${SEQ_IN_LIST_SQL}`,
      targetThread,
      sourceThread,
      JSON.stringify(seqs),
    );
    indexThreadMessages(this.#db, targetThread);
  }
}

function parseMessageRow({ content, ...columns }: Row): Message {
  return { ...JSON.parse(content), ...columns };
}
