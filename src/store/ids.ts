import { randomBytes } from 'node:crypto';

/**
 * Generates an ID that is short enough to type. `prefix` identifies the record type, and prevents the ID from being
 * parsed as a number.
 */
export function generateId(prefix: string, byteCount: number = 6): string {
  return prefix + randomBytes(byteCount).toString('hex');
}
