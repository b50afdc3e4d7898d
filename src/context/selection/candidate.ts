import type { Injection } from '../../contracts/selection.ts';
import { type Digest, type ItemKind, MAP_ID, type SelectionReason } from '../../contracts/waybill.ts';
import type { ViewRequest } from './match.ts';
import type { LocatedFile } from './locator.ts';

export const FULL_VIEW_REQUEST: ViewRequest = { whole: 'full', ranges: [], symbols: [] };

/**
 * Bytes that are already in memory. If `typed` is set, they are text entered by the user, which is neither decoded nor
 * scanned for secrets.
 */
export interface InMemorySource {
  ok: true;
  bytes: Uint8Array;
  size: number;
  typed?: true;
}

/** A requested item, before anything is read. */
export interface Candidate {
  kind: ItemKind;
  id: string;
  reasons: SelectionReason[];
  source: LocatedFile | InMemorySource;
  viewRequest: ViewRequest;
  /**
   * Whether it only fills the remaining budget. If an earlier candidate has the same item, this is a wider view of it.
   */
  automatic?: boolean;
  aliases?: string[];
  /** Identical copies of a rule in other directories. */
  also?: string[];
  remark?: string;
  /** The charset that the user chose for an upload. */
  charset?: string;
  /** The PDF or Word file whose extracted text is the `source`. */
  document?: { digest: Digest; size: number };
  /** The file of a skill. */
  path?: string;
  transient?: true;
  /** The injection whose stored body is the `source`. */
  injection?: Injection;
  /** The candidate with the injected bytes, which is sent if the file cannot be. */
  fallback?: Candidate;
}

export function createInMemorySource(bytes: Uint8Array): InMemorySource {
  return { ok: true, bytes, size: bytes.length };
}

export function createMapCandidate(text: string): Candidate {
  return { ...createNoteCandidate(MAP_ID, 'note', text), kind: 'map', reasons: ['map'], automatic: true };
}

export function createNoteCandidate(id: string, reason: 'agent' | 'note', text: string): Candidate {
  return {
    kind: 'note',
    id,
    reasons: [reason],
    source: { ...createInMemorySource(Buffer.from(text)), typed: true },
    viewRequest: FULL_VIEW_REQUEST,
  };
}
