// The fields that only the approval of a relay message has.
import type { Approval } from '../../contracts/records.ts';
import type { Database } from '../sqlite.ts';
import type { EventRepository } from './events.ts';

export function setApprovalTarget(db: Database, id: string, target: NonNullable<Approval['target']>): void {
  db.run(`UPDATE approvals SET data = json_set(data, '$.target', json(?)) WHERE id = ?`, JSON.stringify(target), id);
}

/** Records that an approved message was not delivered after all. */
export function markApprovalStale({ db, events }: { db: Database; events: EventRepository }, approval: Approval): void {
  db.transaction(() => {
    db.run(`UPDATE approvals SET status = 'stale' WHERE id = ?`, approval.id);
    events.publish(approval.thread, approval.run, { type: 'approval', approval: approval.id, status: 'stale' });
  });
}
