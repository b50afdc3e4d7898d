import type { Ledger, Placement } from '../../contracts/ledger.ts';
import type { ContextBlock, CarriedItem } from '../../contracts/waybill.ts';

export type BodyPlacement = Extract<Placement, { form: 'body' }>;

/** One item as it exists in a conversation: a body and the patches that follow it. */
export interface ItemCopy {
  body: BodyPlacement;
  /** The indexes in `placements` of `body` and of its last patch. */
  index: number;
  endIndex: number;
  /** The block that results from applying the patches to the body. */
  block: ContextBlock;
  patchTokens: number;
}

/** Returns the latest copy of each item, by key. */
export function getLatestCopies(ledger: Pick<Ledger, 'placements'>): Map<string, ItemCopy> {
  const copies = new Map<string, ItemCopy>();
  ledger.placements.forEach((placement, index) => {
    if (placement.form === 'body') {
      copies.set(placement.block.key, {
        body: placement,
        index,
        endIndex: index,
        block: placement.block,
        patchTokens: 0,
      });
    } else if (placement.form === 'patch') {
      const copy = copies.get(placement.block.key);
      if (!copy) return;
      copy.block = placement.block;
      copy.endIndex = index;
      copy.patchTokens += placement.tokens;
    }
  });
  return copies;
}

/** Returns whether both blocks have the same text in the same view. Their line numbers may differ. */
export function hasSameContent(held: ContextBlock, requested: ContextBlock): boolean {
  if (held.digest !== requested.digest || held.view !== requested.view || held.role !== requested.role) return false;
  return String(held.also) === String(requested.also);
}

/** Returns whether the text of a range is now at other lines. Other views do not show their line numbers. */
export function hasMoved(held: ContextBlock, requested: ContextBlock): boolean {
  return held.view === 'range' && String(held.lines) !== String(requested.lines);
}

function isAttachment(block: ContextBlock): boolean {
  return block.transient === true && block.kind !== 'skill';
}

export function isOneRunSkill(block: ContextBlock): boolean {
  return block.transient === true && block.kind === 'skill';
}

/**
 * Adds `before` to the messages that attached `body`. If `requested` is not an attachment, the body no longer depends
 * on any message.
 */
export function updateAttachedMessages(body: BodyPlacement, requested: ContextBlock, before: number): BodyPlacement {
  if (isAttachment(requested)) return { ...body, attached: [...new Set([...(body.attached ?? []), before])] };
  if (!body.attached) return body;
  const { attached: _, ...rest } = body;
  return rest;
}

/** Creates a placement for `block` at the message that it belongs to, or else at `defaultSeq`. */
export function createBodyPlacement(block: ContextBlock, defaultSeq: number, promptSeq: number): BodyPlacement {
  if (isAttachment(block)) return { before: promptSeq, form: 'body', block, attached: [promptSeq] };
  if (block.transient) return { before: promptSeq, form: 'body', block };
  return { before: block.kind === 'injection' ? (block.message ?? defaultSeq) : defaultSeq, form: 'body', block };
}

export function createCarriedItem(block: ContextBlock, reason: CarriedItem['reason']): CarriedItem {
  return { kind: block.kind, id: block.id, sent_digest: block.digest, tokens: block.tokens, reason };
}

/** Returns the copies whose keys are not in `requested`. */
export function getUnrequestedCopies(placements: Placement[], requested: Map<string, ContextBlock>): ItemCopy[] {
  const unrequested = placements.filter(
    (placement) => placement.form !== 'notice' && !requested.has(placement.block.key),
  );
  return [...getLatestCopies({ placements: unrequested }).values()];
}

export function toCarriedItem({ body, block }: ItemCopy): CarriedItem {
  return createCarriedItem(block, body.attached ? 'attachment' : isOneRunSkill(block) ? 'ended_skill' : 'dropped');
}
