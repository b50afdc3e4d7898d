import type { DeliveryInput, Placement } from '../../contracts/ledger.ts';
import type { ContextBlock, Digest } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { decodeUtf8 } from '../../util/utf8.ts';

export interface Patch {
  placement: Extract<Placement, { form: 'patch' }>;
  bytes: Uint8Array;
}

/**
 * Diff time is quadratic in this value. It is a line count instead of a timeout so that a preview and its run agree.
 */
const MAX_CHANGED_LINES = 2000;
const CONTEXT_LINES = 2;

/** Returns the reason why `held` cannot be patched into `requested`, or null if it can. */
export function findUnpatchableReason(held: ContextBlock, requested: ContextBlock): string | null {
  if (held.role === 'instructions' || requested.role === 'instructions' || requested.view === 'image') return 'changed';
  if (requested.kind === 'injection') return 'is shown as it was injected';
  if (held.kind === 'injection') return 'changed since it was injected';
  const isOtherView = held.view !== requested.view || held.source_digest === requested.source_digest;
  return isOtherView || held.digest === requested.digest ? 'is shown in another view' : null;
}

/**
 * Creates the unified diff between two bodies. Returns null unless applying the encoded diff reproduces the admitted
 * body exactly.
 */
export async function createBlockPatch(
  held: ContextBlock,
  requested: ContextBlock,
  input: DeliveryInput,
): Promise<Patch | null> {
  const { applyPatch, createPatch, OMIT_HEADERS } = await import('diff');
  const oldText = decodeUtf8(input.getBody(held.digest));
  const body = input.payload.getBody(requested.digest);
  const diff = createPatch('', oldText, decodeUtf8(body), undefined, undefined, {
    context: CONTEXT_LINES,
    headerOptions: OMIT_HEADERS,
    maxEditLength: MAX_CHANGED_LINES,
  });
  if (diff === undefined) return null;

  const bytes = Buffer.from(diff);
  const result = applyPatch(oldText, decodeUtf8(bytes), { autoConvertLineEndings: false });
  if (result === false || computeDigest(result) !== requested.digest) return null;

  // Both bodies are already counted. Their token density is a close enough estimate, and a preview avoids loading the
  // tokenizer.
  const tokensPerByte = (held.tokens + requested.tokens) / (Buffer.byteLength(oldText) + body.length);
  const tokens = Math.max(1, Math.ceil(bytes.length * tokensPerByte));
  return {
    placement: { before: input.before, form: 'patch', block: requested, patch: computeDigest(bytes), tokens },
    bytes,
  };
}

export function getPatchBytesByDigest(patches: Patch[]): Map<Digest, Uint8Array> {
  return new Map(patches.map(({ placement, bytes }) => [placement.patch, bytes]));
}
