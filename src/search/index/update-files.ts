// Brings the indexed files up to date. No lock is held while files are read: each commit deletes any other document
// with the same path, so concurrent updates can repeat work but cannot index a file twice.
import { crc32 } from 'node:zlib';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import type { IndexDatabase } from './database.ts';
import { DOCUMENT_STATE, type FileVersion, loadSegments, saveSegment, SegmentBuilder } from './segments.ts';
import type { UpdatePlan } from './plan.ts';
import { getStatSignature, type IndexSource } from './source.ts';

/** Bounds the memory of a build, and the work that an interrupted one loses. */
const MAX_SEGMENT_TEXT_LENGTH = 12_000_000;

export interface UpdateOptions {
  signal?: AbortSignal;
  onProgress?(completedCount: number, totalCount: number): void;
}

export async function applyUpdate(
  database: IndexDatabase,
  source: IndexSource,
  plan: UpdatePlan,
  options: UpdateOptions,
): Promise<void> {
  if (plan.changedFiles.length === 0 && plan.removedPaths.length === 0 && plan.treeSignature === undefined) return;
  let builder = new SegmentBuilder();
  const generatedPaths = await source.findGeneratedFiles(plan.changedFiles.map(({ path }) => path));
  const touchedFiles = new Map<string, FileVersion>();

  for (const [index, { path, checksum }] of plan.changedFiles.entries()) {
    // The signature is taken before the read, so that a write between the two is detected by the next update.
    const statSignature = getStatSignature(source.root, path);
    const bytes = generatedPaths.has(path) ? null : source.readBytes(path);
    const version = { path, statSignature, checksum: bytes ? crc32(bytes, 1) : 0 };
    if (version.checksum === checksum) touchedFiles.set(path, version);
    else builder.addFile(version, bytes && (await source.decodeText(path, bytes)));

    if (builder.textLength >= MAX_SEGMENT_TEXT_LENGTH) {
      commitChanges(database, builder, [], new Map());
      builder = new SegmentBuilder();
    }
    options.onProgress?.(index + 1, plan.changedFiles.length);
    await yieldToEventLoop();
    options.signal?.throwIfAborted();
  }
  database.transaction(() => {
    commitChanges(database, builder, plan.removedPaths, touchedFiles);
    if (plan.treeSignature !== undefined) database.run('INSERT OR REPLACE INTO tree VALUES (1, ?)', plan.treeSignature);
  });
}

function commitChanges(
  database: IndexDatabase,
  builder: SegmentBuilder,
  removedPaths: string[],
  touchedFiles: Map<string, FileVersion>,
): void {
  const obsoletePaths = new Set([...removedPaths, ...builder.getPaths()]);
  database.transaction(() => {
    for (const segment of loadSegments(database)) {
      let isChanged = false;
      for (const [index, path] of segment.paths.entries()) {
        if (segment.states[index] === DOCUMENT_STATE.deleted) continue;
        const touched = touchedFiles.get(path);
        if (obsoletePaths.has(path)) segment.states[index] = DOCUMENT_STATE.deleted;
        else if (touched && touched.checksum === segment.checksums[index])
          segment.statSignatures[index] = touched.statSignature;
        else continue;
        isChanged = true;
      }
      if (isChanged) saveSegment(database, segment);
    }
    if (builder.fileCount > 0) builder.insertInto(database);
  });
}
