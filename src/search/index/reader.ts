// One consistent version of the index. Documents are numbered consecutively across the segments.
import { FILE_ROLES, type FileRole } from '../analysis/file-role.ts';
import type { IndexDatabase } from './database.ts';
import type { FileDetails, FileOutline } from './file-document.ts';
import {
  type Commit,
  type CommitRow,
  decodeCommit,
  HISTORY_SEGMENT_ID,
  type HistoryHeader,
  loadHistoryHeader,
} from './history.ts';
import { PostingList } from './postings.ts';
import { decodeOutline, DOCUMENT_STATE, loadSegments } from './segments.ts';

/** Must be used inside the read transaction in which it was created. */
export class IndexReader {
  readonly paths: string[];
  readonly wordCounts: Uint32Array;
  readonly declarationCounts: Uint32Array;
  readonly states: Uint8Array;
  readonly liveCount: number = 0;
  readonly averageWordCount: number;
  readonly history: HistoryHeader;
  readonly #database: IndexDatabase;
  readonly #roles: Uint8Array;
  readonly #statSignatures: Float64Array;
  readonly #segments: { id: number; firstDocument: number }[] = [];
  readonly #postings = new Map<string, PostingList>();
  readonly #liveCommits: Uint8Array;

  constructor(database: IndexDatabase) {
    const segments = loadSegments(database);
    this.#database = database;
    this.paths = ([] as string[]).concat(...segments.map(({ paths }) => paths));
    this.wordCounts = new Uint32Array(this.paths.length);
    this.declarationCounts = new Uint32Array(this.paths.length);
    this.states = new Uint8Array(this.paths.length);
    this.#roles = new Uint8Array(this.paths.length);
    this.#statSignatures = new Float64Array(this.paths.length);
    let firstDocument = 0;
    for (const segment of segments) {
      this.#segments.push({ id: segment.id, firstDocument });
      this.wordCounts.set(segment.wordCounts, firstDocument);
      this.declarationCounts.set(segment.declarationCounts, firstDocument);
      this.states.set(segment.states, firstDocument);
      this.#roles.set(segment.roles, firstDocument);
      this.#statSignatures.set(segment.statSignatures, firstDocument);
      firstDocument += segment.paths.length;
    }
    let totalWordCount = 0;
    for (let document = 0; document < this.paths.length; document++) {
      if (this.states[document] !== DOCUMENT_STATE.live) continue;
      this.liveCount++;
      totalWordCount += this.wordCounts[document]!;
    }
    this.averageWordCount = Math.max(1, totalWordCount / Math.max(1, this.liveCount));
    this.history = loadHistoryHeader(database);
    this.#liveCommits = new Uint8Array(this.history.pathCounts.length).fill(1);
  }

  getRole(document: number): FileRole {
    return FILE_ROLES[this.#roles[document]!]!;
  }

  getStatSignature(document: number): number {
    return this.#statSignatures[document]!;
  }

  getPostings(key: string): PostingList {
    return this.#postings.getOrInsertComputed(key, () => {
      const list = new PostingList();
      for (const { id, firstDocument } of this.#segments) {
        const bytes = this.#readPostings(id, key);
        if (bytes) list.append(bytes, firstDocument, this.states);
      }
      return list;
    });
  }

  getDetails(document: number): FileDetails {
    return this.#readFileRow('chunk_lengths AS chunkLengths, phrase_filter AS phraseFilter', document);
  }

  getOutline(document: number): FileOutline {
    return decodeOutline(this.#readFileRow<{ outline: string }>('outline', document).outline);
  }

  getCommitPostings(key: string): PostingList {
    const list = new PostingList();
    const bytes = this.#liveCommits.length > 0 && this.#readPostings(HISTORY_SEGMENT_ID, key);
    if (bytes) list.append(bytes, 0, this.#liveCommits);
    return list;
  }

  getCommit(document: number): Commit {
    const row = this.#database.get<CommitRow>('SELECT hash, subject, paths FROM commits WHERE document = ?', document);
    if (!row) throw new Error(`The search index has no row for commit ${document}.`);
    return decodeCommit(row);
  }

  #readPostings(segmentId: number, key: string): Uint8Array | undefined {
    return this.#database.get<{ list: Uint8Array }>(
      'SELECT list FROM postings WHERE segment = ? AND key = ?',
      segmentId,
      key,
    )?.list;
  }

  #readFileRow<Row>(columns: string, document: number): Row {
    const { id, firstDocument } = this.#segments.findLast((segment) => segment.firstDocument <= document)!;
    const row = this.#database.get<Row>(
      `SELECT ${columns} FROM files WHERE segment = ? AND document = ?`,
      id,
      document - firstDocument,
    );
    if (!row) throw new Error(`The search index has no row for ${this.paths[document]}.`);
    return row;
  }
}
