import type { Ledger } from '../../contracts/ledger.ts';
import type { Message, FileReadInfo } from '../../contracts/messages.ts';
import type { ContextBlock, LineRange } from '../../contracts/waybill.ts';
import { getPrunedSeqs, isEditResult } from '../pruning/state.ts';
import { groupResultsByCaller } from './history.ts';

/**
 * `seq` identifies the tool result. `contentSeq` identifies the message that contains the file text: the result, or the
 * call for a `write`.
 */
export type FileRead = FileReadInfo & { seq: number; contentSeq: number; tool: string };

/** Returns the file reads whose text the model receives in the request, in order. */
export function getFileReads(ledger: Pick<Ledger, 'retired' | 'pruned' | 'cleared'>, messages: Message[]): FileRead[] {
  const [retired, pruned] = [new Set(ledger.retired), getPrunedSeqs(ledger)];
  const reads: FileRead[] = [];
  for (const [callerSeq, results] of groupResultsByCaller(messages)) {
    for (const { read, seq, name } of results)
      if (read && !retired.has(seq) && (!pruned.has(seq) || isEditResult({ name })))
        reads.push({ ...read, seq, contentSeq: name === 'write' ? callerSeq : seq, tool: name });
  }
  return reads;
}

/** Returns whether `block` makes `read` redundant: it contains the same lines or a later version of the file. */
export function supersedesRead(block: ContextBlock, read: FileReadInfo): boolean {
  if (block.view === 'full' || block.view === 'cells' || block.source_digest !== read.source_digest) return true;
  return block.view === 'range' && coversLineRange(block.lines, read.lines);
}

export function coversLineRange(ranges: LineRange[], [from, to]: LineRange): boolean {
  let nextLine = from;
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0]))
    if (first <= nextLine) nextLine = Math.max(nextLine, last + 1);
  return nextLine > to;
}

/**
 * Returns the reads of files that were later read or written in full, or at another version. The base of a
 * changed-lines read is kept.
 */
export function findOutdatedReads(reads: FileRead[]): Set<FileRead> {
  const latest = new Map<string, FileRead>();
  const outdated = new Set<FileRead>();
  for (const read of reads.toReversed()) {
    const later = latest.get(read.path);
    if (later?.base) {
      if (read.text?.digest === later.base) latest.set(read.path, read);
    } else if (later && (later.whole || later.source_digest !== read.source_digest)) outdated.add(read);
    else latest.set(read.path, read);
  }
  return outdated;
}
