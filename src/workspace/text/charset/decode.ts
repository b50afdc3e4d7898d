// The only module that determines a file's charset. UTF-8 is validated natively, without copying or loading a library.
import { isAscii, isUtf8 } from 'node:buffer';
import { LIMITS } from '../../../contracts/limits.ts';
import type { Encoding } from '../../../contracts/waybill.ts';
import { hasIso2022JpEscape, isControlHeavy } from './control-characters.ts';
import * as failures from './failures.ts';
import { findFileSignature, startsWithMagic } from './signatures.ts';

/** `utf8` is the text as UTF-8 without a BOM. For UTF-8 input it is a view of the same bytes. */
export type DecodeResult = { ok: true; utf8: Uint8Array; encoding: Encoding } | failures.DecodeFailure;

/** UTF-32LE precedes UTF-16LE, because the UTF-16LE BOM is a prefix of the UTF-32LE BOM. */
const BOMS = [
  { charset: 'utf-8-sig', mark: '\xef\xbb\xbf' },
  { charset: 'utf-32le', mark: '\xff\xfe\0\0' },
  { charset: 'utf-32be', mark: '\0\0\xfe\xff' },
  { charset: 'utf-16le', mark: '\xff\xfe' },
  { charset: 'utf-16be', mark: '\xfe\xff' },
];

/**
 * Decodes `bytes` by trying a BOM, strict UTF-8, the `declared` charset, then detection. `path` is used only in the
 * remedy.
 */
export async function decodeFileBytes(
  bytes: Uint8Array,
  options: { declared?: string; path?: string } = {},
): Promise<DecodeResult> {
  const { declared, path } = options;
  if (bytes.length > LIMITS.fileOnDiskBytes) return failures.createTooLargeFailure(bytes.length);
  const bom = BOMS.find(({ mark }) => startsWithMagic(bytes, mark));
  if (bom) return decodeWithBom(bytes.subarray(bom.mark.length), bom.charset, path);

  const signature = findFileSignature(bytes);
  if (signature && !signature.weak) return failures.createBinarySignatureFailure(signature.name);
  const isTextLike = !isControlHeavy(bytes);
  if (isTextLike && isUtf8(bytes)) {
    const mayBeLegacyAscii = (declared !== undefined || hasIso2022JpEscape(bytes)) && isAscii(bytes);
    return (
      (mayBeLegacyAscii && (await decodeAscii(bytes, declared, path))) || {
        ok: true,
        utf8: bytes,
        encoding: createEncoding('utf-8', 'exact'),
      }
    );
  }
  if (!isTextLike && signature) return failures.createBinarySignatureFailure(signature.name);
  if (declared !== undefined) return decodeDeclared(bytes, declared, isTextLike, path);
  return decodeDetected(bytes, isTextLike, path);
}

/** Returns the media type of a PNG, JPEG, GIF or WebP image based on `bytes` alone, or null. */
export function detectImageType(bytes: Uint8Array): string | null {
  const signature = findFileSignature(bytes);
  return signature?.mediaType && (!signature.weak || isControlHeavy(bytes)) ? signature.mediaType : null;
}

async function decodeWithBom(body: Uint8Array, charset: string, path?: string): Promise<DecodeResult> {
  const encoding = createEncoding(charset, 'exact', true);
  if (charset === 'utf-8-sig')
    return isUtf8(body) ? validateDecodedText(body, encoding, path) : failures.createMalformedBomFailure('utf-8');
  const { decodeWithCharset } = await import('./codec.ts');
  const text = await decodeWithCharset(charset, body);
  return text === null
    ? failures.createMalformedBomFailure(charset)
    : validateDecodedText(Buffer.from(text), encoding, path);
}

/**
 * Handles the two cases where ASCII bytes are not treated as UTF-8: ISO-2022-JP, and a file whose edits must be encoded
 * in its `declared` charset.
 */
async function decodeAscii(bytes: Uint8Array, declared?: string, path?: string): Promise<DecodeResult | null> {
  const { normalizeCharsetName, decodeWithCharset } = await import('./codec.ts');
  if (declared !== undefined) {
    return normalizeCharsetName(declared)?.startsWith('utf-') === false
      ? decodeDeclared(bytes, declared, true, path)
      : null;
  }
  const text = await decodeWithCharset('iso-2022-jp', bytes);
  return text === null ? null : validateDecodedText(Buffer.from(text), createEncoding('iso-2022-jp', 'detected'), path);
}

async function decodeDeclared(
  bytes: Uint8Array,
  declared: string,
  isTextLike: boolean,
  path?: string,
): Promise<DecodeResult> {
  const { normalizeCharsetName, decodeWithCharset } = await import('./codec.ts');
  const charset = normalizeCharsetName(declared);
  if (charset === null)
    return failures.createUndecodableFailure(path, `Its declared charset, "${declared}", is unknown.`);
  if (!isTextLike && !/^utf-(16|32)/.test(charset)) return failures.createControlHeavyFailure(path, false);
  const text = await decodeWithCharset(charset, bytes);
  if (text === null)
    return failures.createUndecodableFailure(path, `It is declared as ${charset}, but is not valid ${charset}.`);
  return validateDecodedText(Buffer.from(text), createEncoding(charset, 'declared'), path);
}

async function decodeDetected(bytes: Uint8Array, isTextLike: boolean, path?: string): Promise<DecodeResult> {
  if (!isTextLike) {
    const wide = await (await import('./detect-wide.ts')).detectWideCharset(bytes);
    if (!wide) return failures.createControlHeavyFailure(path, false);
    return validateDecodedText(Buffer.from(wide.text), createEncoding(wide.charset, 'detected'), path);
  }
  const { detectLegacyCharset } = await import('./detect-legacy.ts');
  const { decodeWithCharset } = await import('./codec.ts');
  const { charset, likely } = await detectLegacyCharset(bytes);
  if (charset === null && likely.length > 0) return failures.createAmbiguousCharsetFailure(path, likely);
  const text = charset === null ? null : await decodeWithCharset(charset, bytes);
  if (charset !== null && text !== null)
    return validateDecodedText(Buffer.from(text), createEncoding(charset, 'detected'), path);
  return failures.createUndecodableFailure(
    path,
    'It is not valid UTF-8, and does not decode as text in any common charset.',
  );
}

function validateDecodedText(utf8: Uint8Array, encoding: Encoding, path?: string): DecodeResult {
  if (utf8.length > LIMITS.fileOnDiskBytes) return failures.createTooLargeFailure(utf8.length);
  return isControlHeavy(utf8) ? failures.createControlHeavyFailure(path, encoding.bom) : { ok: true, utf8, encoding };
}

function createEncoding(charset: string, confidence: Encoding['confidence'], bom = false): Encoding {
  return { charset, confidence, bom, truncated: false, replacements: 0 };
}
