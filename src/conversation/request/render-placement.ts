import type { Placement } from '../../contracts/ledger.ts';
import type { UserPart } from '../../contracts/model.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { renderBlock } from '../../context/compose/render.ts';

/** Renders a placement as request parts. Every text part ends with a newline, so parts can be concatenated. */
export function renderPlacement(placement: Placement, getBody: (digest: Digest) => Uint8Array): UserPart[] {
  if (placement.form === 'notice') return [{ type: 'text', text: placement.text.replace(/\n?$/, '\n') }];

  const { block } = placement;
  if (placement.form === 'patch') {
    // The diff quotes old text, which could contain the new body's closing tag, so the tag is derived from the diff's
    // own digest.
    const diff = { ...block, digest: placement.patch };
    return [
      { type: 'text', text: renderBlock(diff, getBody(diff.digest), { patch: 'unified diff to the copy above' }) },
    ];
  }

  const bytes = getBody(block.digest);
  const text = renderBlock(block, bytes, placement.replaces ? { replaces: 'any earlier copy' } : {});
  if (block.media_type === undefined) return [{ type: 'text', text }];
  const base64 = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');
  return [
    { type: 'text', text },
    { type: 'image', mediaType: block.media_type, base64 },
  ];
}
