import { createOperationError } from '../../contracts/errors.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import type { Database } from '../sqlite.ts';

/**
 * Content-addressed storage. Each body is stored once, is readable only through a thread that references it, and is
 * deleted with the last such thread.
 */
export class BodyRepository {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  put(thread: string, data: Uint8Array | string, digest: Digest = computeDigest(data)): Digest {
    this.#db.transaction(() => {
      if (this.#db.run('INSERT OR IGNORE INTO thread_bodies VALUES (?, ?)', thread, digest) === 0) return;
      // An empty array would be bound as NULL.
      this.#db.run(
        `INSERT OR IGNORE INTO bodies VALUES (?, coalesce(?, x''))`,
        digest,
        typeof data === 'string' ? Buffer.from(data) : data,
      );
    });
    return digest;
  }

  get(thread: string, digest: Digest): Uint8Array {
    const row = this.#db.get<{ data: Uint8Array }>(
      'SELECT data FROM thread_bodies JOIN bodies USING (digest) WHERE thread = ? AND digest = ?',
      thread,
      digest,
    );
    if (!row)
      throw createOperationError('body_missing', `Thread ${thread} has no stored body with the digest ${digest}.`);
    return row.data;
  }

  getText(thread: string, digest: Digest): string {
    return decodeUtf8(this.get(thread, digest));
  }

  share(sourceThread: string, targetThread: string): void {
    this.#db.run(
      'INSERT OR IGNORE INTO thread_bodies SELECT ?, digest FROM thread_bodies WHERE thread = ?',
      targetThread,
      sourceThread,
    );
  }
}
