import type { DeliveryInput, Ledger, Placement } from '../../contracts/ledger.ts';
import type { ContextBlock } from '../../contracts/waybill.ts';
import { type BodyPlacement, type ItemCopy, getLatestCopies, createBodyPlacement } from './copies.ts';
import { getPromptSeqs, truncateSeqRanges, findSummarySeq } from './history.ts';
import { invalidateHistory } from '../pruning/state.ts';
import type { StaleEntry, LedgerReview } from './review.ts';
import { estimatePlacementTokens } from '../request/size.ts';

/** The start of a rewrite: a message `seq` and an index into the placements. */
export interface RewriteStart {
  seq: number;
  index: number;
}

export const FULL_REWRITE: RewriteStart = { seq: 0, index: 0 };

/**
 * Returns the latest rewrite start that covers all `staleEntries`. The prefix before it is unchanged, so its cache and
 * signatures stay valid.
 */
export function getRewriteStart(staleEntries: StaleEntry[], placements: Placement[]): RewriteStart {
  let seq = Infinity;
  let index = placements.length;
  for (const entry of staleEntries) {
    seq = Math.min(seq, entry.seq);
    index = Math.min(index, entry.index ?? index);
  }
  // Placements before the same message are sent as one part, so after the head they are kept or rewritten together.
  if (seq > 0) index = placements.findLastIndex((placement) => placement.before < seq) + 1;
  return { seq, index };
}

/**
 * Returns how many placements stay cached after a rewrite from `cut`. Providers cache up to a boundary, not an
 * arbitrary byte.
 */
export function countReusablePlacements(placements: Placement[], cut: RewriteStart): number {
  return placements.findLastIndex((placement, index) => index < cut.index && isBoundary(placement)) + 1;
}

/** Rewrites the conversation from `cut` on, with current bodies only and no notices. */
export function rebuildLedger(ledger: Ledger, cut: RewriteStart, review: LedgerReview, input: DeliveryInput): Ledger {
  const { messages, payload, before, facts } = input;
  const kept = ledger.placements.slice(0, cut.index);
  const keptCopies = getLatestCopies({ placements: kept });
  const previousCopies = getLatestCopies(ledger);
  const getEditCount = (block: ContextBlock): number => ledger.edits?.[block.key] ?? 0;

  // Bodies preferably go in the head, but adding to it would rewrite any history before `cut`.
  const defaultSeq = messages.some((message) => message.seq < cut.seq && message.role === 'assistant') ? before : 0;
  // Without patches, each change to a file would invalidate the whole history, so edited files are placed after the
  // history.
  const getDefaultSeq = (block: ContextBlock): number =>
    facts.updates === 'whole' && block.role === 'data' && getEditCount(block) > 0 ? before : defaultSeq;

  const promptSeqs = getPromptSeqs(messages);
  const placeAttachment = ({ body, block }: ItemCopy): BodyPlacement => {
    const attached = body.attached?.filter((seq) => promptSeqs.has(seq)) ?? [];
    const lastSeq = attached.at(-1) ?? before;
    return { before: lastSeq < cut.seq ? before : lastSeq, form: 'body', block, attached };
  };
  const newPlacements = [
    ...payload.blocks
      .filter((block) => !keptCopies.has(block.key))
      .sort((a, b) => getEditCount(a) - getEditCount(b))
      .map((block) =>
        inheritAttachedMessages(
          moveAfterCut(cut, createBodyPlacement(block, getDefaultSeq(block), before), defaultSeq),
          previousCopies.get(block.key),
        ),
      ),
    ...review.attachments.filter((copy) => !keptCopies.has(copy.block.key)).map(placeAttachment),
  ];

  const placements = [...kept, ...newPlacements].sort((a, b) => a.before - b.before);
  const extendsHead = newPlacements.some((placement) => placement.before === 0);
  if (cut.seq > 0 && !extendsHead) return { ...rewriteHistory(ledger, cut, review, input), placements };
  return {
    ...rewriteHistory(ledger, { ...cut, seq: 0 }, review, input),
    placements: markBoundaries(placements, countReusablePlacements(kept, cut), getEditCount),
  };
}

/**
 * Rewrites the history from `cut` on: strips reasoning, turns redundant reads into references and marks that part as
 * uncached.
 */
export function rewriteHistory(
  ledger: Ledger,
  cut: RewriteStart,
  review: LedgerReview,
  { messages }: DeliveryInput,
): Ledger {
  const { last } = ledger;
  const activeSeqs = new Set(messages.map((message) => message.seq));
  return {
    ...invalidateHistory(ledger, messages, cut.seq),
    retired: [
      ...(ledger.retired ?? []).filter((seq) => activeSeqs.has(seq)),
      ...review.redundantReads.filter(({ contentSeq }) => contentSeq >= cut.seq).map(({ seq }) => seq),
    ],
    last: last && {
      ...last,
      messages: truncateSeqRanges(last.messages, cut.seq),
      summary: findSummarySeq(messages),
      cached: last.cached === null ? null : Math.min(last.cached, countReusablePlacements(ledger.placements, cut)),
      size: null,
    },
  };
}

/**
 * Moves a placement that precedes `cut` to `defaultSeq`. Keeping an injection at its own message would need a larger
 * rewrite.
 */
function moveAfterCut(cut: RewriteStart, placement: BodyPlacement, defaultSeq: number): BodyPlacement {
  return defaultSeq !== 0 && placement.before < cut.seq ? { ...placement, before: defaultSeq } : placement;
}

function inheritAttachedMessages(placement: BodyPlacement, previous: ItemCopy | undefined): BodyPlacement {
  return placement.attached && previous?.body.attached ? { ...placement, attached: previous.body.attached } : placement;
}

/**
 * Sets cache boundaries at the end of the head, at the end of the unedited files and at one earlier point: the boundary
 * that is already cached or, if there is none, the token midpoint of those files.
 */
function markBoundaries(
  placements: Placement[],
  cachedCount: number,
  getEditCount: (block: ContextBlock) => number,
): Placement[] {
  const head = placements.filter((placement) => placement.before === 0 && placement.form === 'body') as BodyPlacement[];
  const firstEditedIndex = head.findIndex(
    (placement, index) => index >= cachedCount && getEditCount(placement.block) > 0,
  );
  const uneditedCount = firstEditedIndex === -1 ? head.length : firstEditedIndex;
  const boundaryCounts = new Set([
    cachedCount || getTokenMidpoint(head.slice(0, uneditedCount)),
    uneditedCount,
    head.length,
  ]);
  return placements.map((placement, index) => {
    if (placement.form !== 'body' || boundaryCounts.has(index + 1) === isBoundary(placement)) return placement;
    const { boundary, ...unmarked } = placement;
    return boundary ? unmarked : { ...unmarked, boundary: true };
  });
}

function getTokenMidpoint(placements: Placement[]): number {
  let remainingTokens = placements.reduce((sum, placement) => sum + estimatePlacementTokens(placement), 0) / 2;
  return placements.findIndex((placement) => (remainingTokens -= estimatePlacementTokens(placement)) <= 0) + 1;
}

function isBoundary(placement: Placement): boolean {
  return placement.form === 'body' && placement.boundary === true;
}
