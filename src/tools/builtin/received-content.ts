// Determines which parts of a file the next request gives the model, based only on that request.
import type { Conversation } from '../../contracts/runner.ts';
import type { Digest, LineRange } from '../../contracts/waybill.ts';
import { getLatestCopies } from '../../conversation/ledger/copies.ts';
import { coversLineRange, type FileRead, getFileReads } from '../../conversation/ledger/reads.ts';
import { splitLines } from '../../workspace/text/diff.ts';
import { computeDigest } from '../../util/digest.ts';

/** A file's current state on disk. */
interface CurrentFile {
  path: string;
  text: string;
  digest: Digest;
}

export interface ReceivedContent {
  /** The lines of the current version that the request contains. */
  lines: LineRange[];
  /** The digest of the last version that the request contains in full. */
  latestDigest: Digest | undefined;
  /** Whether the model has all of the current text, as sent or through its own edits to a sent version. */
  hasFullText: boolean;
  /** Whether the model's most recent read or edit of the file was of another version. */
  lastSawOtherVersion: boolean;
}

export function getReceivedContent(conversation: Conversation, source: CurrentFile): ReceivedContent {
  const ledger = conversation.getLedger();
  const block = getLatestCopies(ledger).get(`file:${source.path}`)?.block;
  const reads = getFileReads(ledger, conversation.getMessages()).filter((read) => read.path === source.path);
  const isCurrent = (copy: { source_digest: Digest | null }): boolean => copy.source_digest === source.digest;

  const fullTextDigests = block?.view === 'full' ? [block.digest] : [];
  const visibleReads: FileRead[] = [];
  for (const read of reads) {
    // A changed-lines read is unusable once its base text is no longer in the request.
    if (read.reference || (read.base && !fullTextDigests.includes(read.base))) continue;
    visibleReads.push(read);
    const pages = visibleReads.filter((page) => page.source_digest === read.source_digest).map((page) => page.lines);
    if (read.text && coversLineRange(pages, [1, read.text.lines])) fullTextDigests.push(read.text.digest);
  }

  const fullRange: LineRange = [1, splitLines(source.text).length];
  const lines = [
    ...(fullTextDigests.includes(computeDigest(source.text)) ? [fullRange] : []),
    ...(block?.view === 'range' && isCurrent(block) ? block.lines : []),
    ...visibleReads.filter(isCurrent).map((read) => read.lines),
  ];
  // An edit is recorded only if the model had the full text before it. It counts while that text is still in the
  // request.
  const isKnownFromEdit = fullTextDigests.length > 0 && reads.some((read) => read.tool === 'edit' && isCurrent(read));
  return {
    lines,
    latestDigest: fullTextDigests.at(-1),
    hasFullText: isKnownFromEdit || coversLineRange(lines, fullRange),
    lastSawOtherVersion: reads.slice(-1).some((read) => !isCurrent(read)),
  };
}
