import { uptime } from 'node:os';
import { createOperationError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { readLinuxProcessInfo } from '../../process/process-tree.ts';
import { isProcessAlive } from '../../process/spawn.ts';
import { generateId } from '../ids.ts';
import type { Database } from '../sqlite.ts';

export interface Lease {
  thread: string;
  generation: number;
}

export const LEASE_RENEWAL_MS = 2000;
/** After the machine wakes from sleep every lease appears stale, so an owner gets this long to renew. */
const GRACE_PERIOD_MS = 2 * LEASE_RENEWAL_MS;

/**
 * Generates the owner ID of one opened store: the PID, the process start time, and a suffix that is unique within the
 * process.
 */
export function generateOwnerId(): string {
  return generateId(`${process.pid}.${readStartTime(process.pid)}.`, 4);
}

export function isOwnerAlive(owner: string | null): boolean {
  const [pid, startTime] = owner?.split('.') ?? [];
  return isProcessAlive(Number(pid)) && startTime === readStartTime(Number(pid));
}

/**
 * Returns the start time of `pid`, which detects PID reuse. Only Linux provides it without a spawn; elsewhere the idle
 * timeout detects the reuse.
 */
function readStartTime(pid: number): string {
  return readLinuxProcessInfo(pid)?.started ?? '';
}

/**
 * Returns whether `renewedAt` precedes the last boot, which is when PIDs are most often reused. An `owner` with a start
 * time does not need this heuristic.
 */
function isFromEarlierBoot(owner: string | null, renewedAt: number): boolean {
  return owner?.split('.')[1] === '' && renewedAt < Date.now() - uptime() * 1000;
}

/** Leases use the system clock, because their timestamps are compared across processes. */
export class LeaseRepository {
  readonly #db: Database;
  /** By thread: a renewal timestamp that appeared stale, and when this process first observed it as stale. */
  readonly #overdue = new Map<string, { renewedAt: number; observedAt: number }>();

  constructor(db: Database) {
    this.#db = db;
  }

  /**
   * Returns whether the lease on `thread` is held. A suspended owner, as after Ctrl-Z, keeps its run until another
   * process cancels it or waits for the thread.
   */
  isHeld(thread: string): boolean {
    const row = this.#db.get<{ holder: string | null; renewed_at: number }>(
      'SELECT holder, renewed_at FROM leases WHERE thread = ?',
      thread,
    );
    if (!row || !isOwnerAlive(row.holder) || isFromEarlierBoot(row.holder, row.renewed_at)) return false;
    return !(this.#isIdleTimeoutExceeded(thread, row.renewed_at) && this.#isContended(thread, row.holder));
  }

  /**
   * Acquires the lease. Call inside a transaction that has found it free. A null `owner` only fences off the previous
   * owner.
   */
  acquire(thread: string, owner: string | null): Lease {
    const [row] = this.#db.all<{ generation: number }>(
      `INSERT INTO leases VALUES (?1, ?2, 1, ?3)
       ON CONFLICT DO UPDATE SET holder = ?2, generation = generation + 1, renewed_at = ?3 RETURNING generation`,
      thread,
      owner,
      Date.now(),
    );
    return { thread, generation: row?.generation ?? 0 };
  }

  renew(lease: Lease): void {
    this.#db.run(
      'UPDATE leases SET renewed_at = ? WHERE thread = ? AND generation = ?',
      Date.now(),
      lease.thread,
      lease.generation,
    );
  }

  release(lease: Lease): void {
    this.#db.run('UPDATE leases SET holder = NULL WHERE thread = ? AND generation = ?', lease.thread, lease.generation);
  }

  isCurrent(lease: Lease): boolean {
    return (
      this.#db.get('SELECT 1 FROM leases WHERE thread = ? AND generation = ?', lease.thread, lease.generation) !==
      undefined
    );
  }

  /** Runs `write` in a transaction, or throws `lease_lost` if `lease` is no longer the thread's latest. */
  runFenced<T>(lease: Lease, write: () => T): T {
    return this.#db.transaction(() => {
      if (!this.isCurrent(lease))
        throw createOperationError('lease_lost', `Another process has taken over the lease on thread ${lease.thread}.`);
      return write();
    });
  }

  #isIdleTimeoutExceeded(thread: string, renewedAt: number): boolean {
    if (Math.abs(Date.now() - renewedAt) < LIMITS.leaseOwnerIdleTimeoutMs) return false;
    const overdue = this.#overdue.get(thread);
    if (overdue?.renewedAt === renewedAt) return performance.now() - overdue.observedAt > GRACE_PERIOD_MS;
    this.#overdue.set(thread, { renewedAt, observedAt: performance.now() });
    return false;
  }

  #isContended(thread: string, owner: string | null): boolean {
    const sql = `SELECT 1 FROM runs WHERE thread = ? AND status IN ('queued', 'running')
      AND (cancel OR (status = 'queued' AND sender IS NOT ?))`;
    return this.#db.get(sql, thread, owner) !== undefined;
  }
}
