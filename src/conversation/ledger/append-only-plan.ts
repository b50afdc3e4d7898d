import type { DeliveryInput, DeliveryPlan, Placement } from '../../contracts/ledger.ts';
import type { ContextBlock, CarriedItem, DeliveryStatus } from '../../contracts/waybill.ts';
import {
  createCarriedItem,
  toCarriedItem,
  type ItemCopy,
  getLatestCopies,
  getUnrequestedCopies,
  createBodyPlacement,
  updateAttachedMessages,
  hasSameContent,
} from './copies.ts';
import { createPendingNotices } from './notices.ts';
import { findUnpatchableReason, createBlockPatch, type Patch, getPatchBytesByDigest } from './patch.ts';

/** Plans the delivery for an external runner, which keeps its own history. Waybill can only append to it. */
export async function planAppendOnlyDelivery(
  requested: Map<string, ContextBlock>,
  input: DeliveryInput,
): Promise<DeliveryPlan> {
  const { facts, before } = input;
  const placements = getRetainedPlacements(input);
  const copies = getLatestCopies({ placements });
  const added: Placement[] = [];
  const patches: Patch[] = [];

  const deliverBlock = async (block: ContextBlock, copy: ItemCopy | undefined): Promise<DeliveryStatus> => {
    const nativeDigest = facts.native[block.key];
    if (!copy && nativeDigest !== undefined && nativeDigest === block.source_digest) return 'native';
    if (copy && !copy.body.doubted) {
      const isUnchanged = hasSameContent(copy.block, block);
      const patch = isUnchanged ? null : await createPatchIfSmaller(copy, block, input);
      if (isUnchanged || patch) placements[copy.index] = updateAttachedMessages(copy.body, block, before);
      if (isUnchanged) return 'held';
      if (patch) {
        patches.push(patch);
        added.push(patch.placement);
        return 'patched';
      }
    }
    const replaces = copy !== undefined || nativeDigest !== undefined;
    added.push({ ...createBodyPlacement(block, before, before), before, ...(replaces && { replaces }) });
    return replaces ? 'resent' : 'sent';
  };

  const items: DeliveryPlan['items'] = {};
  for (const block of requested.values()) {
    items[block.key] = { delivery: await deliverBlock(block, copies.get(block.key)), cache: 'unknown' };
  }
  const delivered = placements.concat(added);
  const notices = createPendingNotices(delivered, requested, input);
  return {
    ledger: { placements: delivered.concat(notices), stale: null, foreign: true, holder: facts.holder },
    items,
    carried: getUnrequestedCopies(delivered, requested).map(toCarriedItem).concat(getReplacedCopies(delivered)),
    added: added.concat(notices),
    patches: getPatchBytesByDigest(patches),
    rebuild: null,
    coldTokens: 0,
  };
}

/**
 * Returns the placements that the runner may still have. Uncertain copies stay listed; uncertain notices are cleared so
 * that they are sent again.
 */
function getRetainedPlacements({ ledger, facts }: DeliveryInput): Placement[] {
  // An external runner cannot edit its history, so a history edit in Waybill starts a new session.
  if (facts.copies === 'gone' || !ledger.foreign || ledger.stale !== null) return [];
  if (facts.copies === 'intact') return [...ledger.placements];
  return ledger.placements.map((placement) => {
    if (placement.form === 'body') return { ...placement, doubted: true };
    return placement.form === 'notice' ? { ...placement, text: '' } : placement;
  });
}

/**
 * Creates a patch unless the accumulated patch tokens would reach the size of the file. No rebuild ever merges these
 * patches into the body.
 */
async function createPatchIfSmaller(copy: ItemCopy, block: ContextBlock, input: DeliveryInput): Promise<Patch | null> {
  if (input.facts.updates === 'whole' || findUnpatchableReason(copy.block, block)) return null;
  const patch = await createBlockPatch(copy.block, block, input);
  return patch && copy.patchTokens + patch.placement.tokens < block.tokens ? patch : null;
}

function getReplacedCopies(placements: Placement[]): CarriedItem[] {
  const latest = new Map<string, ContextBlock>();
  const replaced: CarriedItem[] = [];
  for (const placement of placements) {
    if (placement.form !== 'body') continue;
    const previous = latest.get(placement.block.key);
    if (previous) replaced.push(createCarriedItem(previous, 'replaced'));
    latest.set(placement.block.key, placement.block);
  }
  return replaced;
}
