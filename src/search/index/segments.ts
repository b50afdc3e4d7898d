// A segment is a batch of indexed files. Its postings never change: a changed file is marked as deleted in its segment
// and added to a new one.
import type { Declaration } from '../analysis/declarations.ts';
import { classifyFile, FILE_ROLES } from '../analysis/file-role.ts';
import { decodeValue, encodeValue, type IndexDatabase } from './database.ts';
import { type FileDocument, type FileOutline, indexFile } from './file-document.ts';
import { PostingsBuilder } from './postings-builder.ts';

export const DOCUMENT_STATE = {
  deleted: 0,
  live: 1,
  /** Binary, generated or unreadable. It has no postings, and is recorded so that it is not read again. */
  skipped: 2,
} as const;

/** Parallel arrays with one entry for each document. One row loads ten times faster than a row for each file. */
export interface SegmentHeader {
  paths: string[];
  states: Uint8Array;
  /** Indexes into `FILE_ROLES`. */
  roles: Uint8Array;
  wordCounts: Uint32Array;
  declarationCounts: Uint32Array;
  /** See `FileVersion`. */
  statSignatures: Float64Array;
  checksums: Uint32Array;
}

export interface Segment extends SegmentHeader {
  id: number;
}

export interface FileVersion {
  path: string;
  /** Derived from the file's size and times. */
  statSignature: number;
  /** The CRC-32 of its bytes, which avoids indexing a file again when only its times changed. */
  checksum: number;
}

export class SegmentBuilder {
  readonly #postings = new PostingsBuilder();
  readonly #files: (FileVersion & { document: FileDocument | null })[] = [];
  #textLength = 0;

  get fileCount(): number {
    return this.#files.length;
  }

  get textLength(): number {
    return this.#textLength;
  }

  /** A `text` of null records the file as skipped. */
  addFile(version: FileVersion, text: string | null): void {
    this.#files.push({ ...version, document: text === null ? null : indexFile(this.#postings, version.path, text) });
    this.#postings.finishDocument();
    this.#textLength += text?.length ?? 0;
  }

  getPaths(): string[] {
    return this.#files.map(({ path }) => path);
  }

  /** Must be called in a write transaction. */
  insertInto(database: IndexDatabase): void {
    const files = this.#files;
    const header: SegmentHeader = {
      paths: this.getPaths(),
      states: Uint8Array.from(files, ({ document }) => (document ? DOCUMENT_STATE.live : DOCUMENT_STATE.skipped)),
      roles: Uint8Array.from(files, ({ path }) => FILE_ROLES.indexOf(classifyFile(path))),
      wordCounts: Uint32Array.from(files, ({ document }) => document?.wordCount ?? 0),
      declarationCounts: Uint32Array.from(files, ({ document }) => document?.declarations.length ?? 0),
      statSignatures: Float64Array.from(files, ({ statSignature }) => statSignature),
      checksums: Uint32Array.from(files, ({ checksum }) => checksum),
    };
    const { id } = database.get<{ id: number }>(
      'INSERT INTO segments (header) VALUES (?) RETURNING id',
      encodeValue(header),
    )!;
    insertPostings(database, id, this.#postings);
    for (const [index, { document }] of files.entries()) {
      if (!document) continue;
      database.run(
        'INSERT INTO files VALUES (?, ?, ?, ?, ?)',
        id,
        index,
        document.chunkLengths,
        document.phraseFilter,
        encodeOutline(document),
      );
    }
  }
}

export function insertPostings(database: IndexDatabase, segmentId: number, postings: PostingsBuilder): void {
  for (const [key, bytes] of postings.encodePostings())
    database.run('INSERT INTO postings VALUES (?, ?, ?)', segmentId, key, bytes);
}

export function loadSegments(database: IndexDatabase): Segment[] {
  const rows = database.all<{ id: number; header: Uint8Array }>('SELECT id, header FROM segments ORDER BY id');
  return rows.map((row) => ({ id: row.id, ...decodeValue<SegmentHeader>(row.header) }));
}

/** Saves a changed header, or deletes the segment if all its documents are deleted. */
export function saveSegment(database: IndexDatabase, { id, ...header }: Segment): void {
  if (header.states.some((state) => state !== DOCUMENT_STATE.deleted)) {
    database.run('UPDATE segments SET header = ? WHERE id = ?', encodeValue(header), id);
    return;
  }
  database.run('DELETE FROM segments WHERE id = ?', id);
  database.run('DELETE FROM postings WHERE segment = ?', id);
  database.run('DELETE FROM files WHERE segment = ?', id);
}

type EncodedOutline = [lineCount: number, ...[string, Declaration['kind'], number, number, number][]];

function encodeOutline({ lineCount, declarations }: FileOutline): string {
  const rows = declarations.map(({ name, kind, line, startLine, endLine }) => [name, kind, line, startLine, endLine]);
  return JSON.stringify([lineCount, ...rows]);
}

export function decodeOutline(json: string): FileOutline {
  const [lineCount, ...rows] = JSON.parse(json) as EncodedOutline;
  return {
    lineCount,
    declarations: rows.map(([name, kind, line, startLine, endLine]) => ({ name, kind, line, startLine, endLine })),
  };
}

/** Includes deleted documents whose segment still exists. */
export function countIndexedFiles(database: IndexDatabase): number {
  return database.get<{ count: number }>('SELECT count(*) AS count FROM files')!.count;
}

export function listIndexedPaths(database: IndexDatabase): string[] {
  return loadSegments(database).flatMap(({ paths, states }) =>
    paths.filter((_, index) => states[index] === DOCUMENT_STATE.live),
  );
}
