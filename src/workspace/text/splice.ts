import { createOperationError, type WaybillError } from '../../contracts/errors.ts';
import type { Encoding } from '../../contracts/waybill.ts';

/** Replaces the characters from `start` up to `end` with `text`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/**
 * Applies the ordered `splices` to a file's text and bytes. Unchanged bytes are copied instead of re-encoded, because
 * some charsets have two encodings of one character. The result is verified by decoding it.
 */
export async function applySplices(
  source: { bytes: Uint8Array; text: string; encoding: Encoding },
  splices: Splice[],
): Promise<{ bytes: Uint8Array; text: string }> {
  const { decodeWithCharset, encodeWithCharset } = await import('./charset/codec.ts');
  const charset = (source.encoding.charset ?? 'utf-8').replace('-sig', '');
  const getEncodedLength = async (text: string) => (await encodeWithCharset(charset, text))?.length ?? NaN;
  const bom = source.encoding.bom ? '\ufeff' : '';

  const chunks: Uint8Array[] = [];
  let text = '';
  let [textOffset, copiedOffset, byteOffset] = [0, 0, await getEncodedLength(bom)];
  for (const splice of splices) {
    const added = await encodeWithCharset(charset, splice.text);
    if (added === null || (await decodeWithCharset(charset, added)) !== splice.text)
      throw await createUnencodableError(charset, splice.text);
    const unchangedText = source.text.slice(textOffset, splice.start);
    byteOffset += await getEncodedLength(unchangedText);
    chunks.push(source.bytes.subarray(copiedOffset, byteOffset), added);
    text += unchangedText + splice.text;
    copiedOffset = byteOffset += await getEncodedLength(source.text.slice(splice.start, splice.end));
    textOffset = splice.end;
  }
  text += source.text.slice(textOffset);
  const bytes = Buffer.concat([...chunks, source.bytes.subarray(copiedOffset)]);
  if ((await decodeWithCharset(charset, bytes)) === bom + text) return { bytes, text };
  throw createOperationError(
    'unencodable',
    `The edit cannot be written in ${charset} without changing other bytes of the file.`,
    'Replace whole lines, or ask the user to convert the file to UTF-8.',
  );
}

async function createUnencodableError(charset: string, text: string): Promise<WaybillError> {
  const { decodeWithCharset, encodeWithCharset } = await import('./charset/codec.ts');
  const unencodable = [];
  for (const character of new Set(text)) {
    const bytes = await encodeWithCharset(charset, character);
    if (bytes !== null && (await decodeWithCharset(charset, bytes)) === character) continue;
    const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
    if (unencodable.push(`${JSON.stringify(character)} (U+${code})`) === 5) break;
  }
  return createOperationError(
    'unencodable',
    `The file's charset, ${charset}, cannot hold ${unencodable.join(', ')}.`,
    'Use other characters or an escape sequence, or ask the user to convert the file to UTF-8.',
  );
}
