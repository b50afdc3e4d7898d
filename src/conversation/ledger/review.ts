import type { InvalidationCause, DeliveryInput } from '../../contracts/ledger.ts';
import { type ContextBlock, getItemPath } from '../../contracts/waybill.ts';
import { type ItemCopy, isOneRunSkill, hasMoved, hasSameContent } from './copies.ts';
import { findWithheldQuotes } from '../request/redaction.ts';
import { findFirstEditedSeq, getPromptSeqs } from './history.ts';
import { findUnpatchableReason } from './patch.ts';
import { findOutdatedReads, getFileReads, supersedesRead } from './reads.ts';

/** A conversation entry that a rebuild would rewrite. */
export interface StaleEntry extends InvalidationCause {
  /**
   * `must`: requires a rebuild. `retire`: a read that must be removed, which moves no body. `may`: can stay or be
   * patched if a rebuild is too expensive. `idle`: deferred until a rebuild is free or has another cause.
   */
  severity: 'must' | 'retire' | 'may' | 'idle';
  /** The entry's message `seq` and, if it is a placement, its index in the placements. */
  seq: number;
  index?: number;
}

export interface LedgerReview {
  staleEntries: StaleEntry[];
  /** Copies that a patch could bring up to date. */
  changes: { copy: ItemCopy; block: ContextBlock }[];
  /** Blocks that the conversation does not hold at all. */
  newBlocks: ContextBlock[];
  /** Attachments of earlier messages that are kept. */
  attachments: ItemCopy[];
  /** The tool results that a rewrite turns into references if it includes the message `contentSeq`. */
  redundantReads: { seq: number; contentSeq: number }[];
}

/** The blocks that this run requests, and the prompts that an attachment can belong to. */
interface RequestedBlocks {
  byKey: Map<string, ContextBlock>;
  /** A skill is keyed by name, so only its path identifies it with a pinned, attached or read file. */
  byPath: Map<string | null, ContextBlock>;
  promptSeqs: Set<number>;
}

/** Compares the copies in the conversation with the blocks that this run requests. */
export function reviewLedger(
  copies: Map<string, ItemCopy>,
  blocksByKey: Map<string, ContextBlock>,
  input: DeliveryInput,
): LedgerReview {
  const result: LedgerReview = { staleEntries: [], changes: [], newBlocks: [], attachments: [], redundantReads: [] };
  const { ledger, messages, before } = input;
  const requested: RequestedBlocks = { byKey: blocksByKey, byPath: new Map(), promptSeqs: getPromptSeqs(messages) };

  const firstEditedSeq = findFirstEditedSeq(ledger, messages, before);
  if (firstEditedSeq !== null) {
    result.staleEntries.push({
      severity: 'must',
      seq: firstEditedSeq,
      reason: ledger.stale ?? 'the history was edited',
      item: null,
    });
  }

  const lastReplySeq = messages.findLast((message) => message.role === 'assistant')?.seq ?? 0;
  for (const block of blocksByKey.values()) {
    requested.byPath.set(getItemPath(block), block);
    const held = copies.get(block.key)?.block;
    if (!held) result.newBlocks.push(block);
    else if (hasSameContent(held, block)) continue;
    if (block.kind === 'injection' && block.message !== undefined && block.message < lastReplySeq) {
      const reason = `${block.id} is shown as it was injected`;
      result.staleEntries.push({ severity: 'must', seq: block.message, reason, item: block.id });
    }
  }

  for (const copy of copies.values()) reviewCopy(result, copy, requested, input);
  reviewReads(result, copies, requested, input);
  reviewQuotes(result, input);
  return result;
}

function reviewCopy(result: LedgerReview, copy: ItemCopy, requested: RequestedBlocks, input: DeliveryInput): void {
  const { id, key } = copy.block;
  const addStaleEntry = (severity: StaleEntry['severity'], description: string): void => {
    result.staleEntries.push({
      severity,
      seq: copy.body.before,
      index: copy.index,
      reason: `${id} ${description}`,
      item: id,
    });
  };

  const block = requested.byKey.get(key);
  if (block && !hasSameContent(copy.block, block)) {
    const unpatchableReason = findUnpatchableReason(copy.block, block);
    if (unpatchableReason) return addStaleEntry('must', unpatchableReason);
    result.changes.push({ copy, block });
    return addStaleEntry('may', 'changed');
  }
  if (!block) {
    const path = getItemPath(copy.block);
    if (path !== null && input.isWithheld(path)) return addStaleEntry('must', 'is now withheld');
    if (path !== null && requested.byPath.has(path)) return addStaleEntry('must', 'is selected in another way');
    if (isOneRunSkill(copy.block)) return addStaleEntry('idle', 'ended');
    if (!copy.body.attached) return addStaleEntry('must', 'was dropped or left out');
    if (!copy.body.attached.some((seq) => requested.promptSeqs.has(seq)))
      return addStaleEntry('must', 'left with its message');
    result.attachments.push(copy);
  }
  if (copy.patchTokens > 0) addStaleEntry(input.facts.updates === 'whole' ? 'must' : 'idle', 'changed');
  else if (block && hasMoved(copy.block, block)) addStaleEntry('idle', 'moved to other lines');
}

function reviewReads(
  result: LedgerReview,
  copies: Map<string, ItemCopy>,
  requested: RequestedBlocks,
  input: DeliveryInput,
): void {
  const { ledger, messages } = input;
  // A pruned read of a withheld file must also be retired, because it can be recalled or is still sent to the provider.
  const presentSeqs = new Set(getFileReads(ledger, messages).map(({ seq }) => seq));
  const reads = getFileReads({ retired: ledger.retired }, messages).filter(
    (read) => !read.reference && (presentSeqs.has(read.seq) || input.isWithheld(read.path)),
  );
  const outdated = findOutdatedReads(reads);
  const completeVersions = new Set(reads.flatMap((read) => (read.text ? read.path + read.source_digest : [])));
  const removedDigests = new Set<string | undefined>();
  for (const read of reads) {
    // Pages that together cover a file count as a full body.
    const isWhole = read.whole || completeVersions.has(read.path + read.source_digest);
    const verb = read.tool === 'write' ? 'written' : 'read';
    const addStaleEntry = (severity: StaleEntry['severity'], description: string): void => {
      result.staleEntries.push({
        severity,
        seq: read.contentSeq,
        reason: `${read.path} ${description}`,
        item: read.path,
      });
    };
    const block = requested.byPath.get(read.path);
    if (input.isWithheld(read.path)) {
      addStaleEntry('retire', 'is now withheld');
    } else if (block && block.kind !== 'injection' && supersedesRead(block, read)) {
      // Neither an excerpt alongside an existing body nor a file alongside its skeleton counts as a duplicate body.
      const isBody = block.view !== 'skeleton' && block.view !== 'outline';
      if (isBody && (isWhole || !copies.has(block.key))) addStaleEntry('retire', `was both ${verb} and selected`);
      else if (isWhole) addStaleEntry('may', `changed since it was ${verb}`);
    } else if (
      block?.kind === 'injection' &&
      (read.source_digest === block.source_digest || read.seq < (block.message ?? 0))
    ) {
      // An injection is a snapshot, so a later read of a later version does not duplicate it.
      addStaleEntry('retire', `was both ${verb} and injected`);
    } else if (outdated.has(read)) {
      if (read.whole) addStaleEntry('may', 'has a later copy');
    } else if (!read.base || !removedDigests.has(read.base)) continue;
    result.redundantReads.push(read);
    removedDigests.add(read.text?.digest);
  }
}

function reviewQuotes(result: LedgerReview, { ledger, messages, isWithheld: withheld }: DeliveryInput): void {
  const retired = new Set(ledger.retired);
  for (const [seq, path] of findWithheldQuotes(messages, withheld)) {
    if (retired.has(seq)) continue;
    result.staleEntries.push({ severity: 'retire', seq, reason: `${path} is now withheld`, item: path });
    result.redundantReads.push({ seq, contentSeq: seq });
  }
}
