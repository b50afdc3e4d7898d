import { formatBytes } from '../../../contracts/text/format.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { Encoding, EncodingFailure, Omission } from '../../../contracts/waybill.ts';

export interface DecodeFailure {
  ok: false;
  omission: Omission;
  encoding: Encoding;
}

export function createTooLargeFailure(byteCount: number): DecodeFailure {
  return createDecodeFailure('size_bomb', {
    code: 'too_large',
    message: `It contains ${formatBytes(byteCount)} of text, over the limit of ${formatBytes(LIMITS.fileOnDiskBytes)}.`,
    remedy: 'Copy the relevant part into a smaller file.',
  });
}

export function createBinarySignatureFailure(format: string): DecodeFailure {
  return createDecodeFailure('binary_signature', {
    code: 'binary',
    message: `It is ${format}, not text.`,
    remedy: 'Extract or convert it to a text file, and select that.',
  });
}

export function createControlHeavyFailure(path: string | undefined, bom: boolean): DecodeFailure {
  const remedy = bom
    ? 'Remove the control characters.'
    : `Remove the control characters. If it is UTF-16 or UTF-32 text without a BOM, ${formatDeclarationHint(path, 'utf-16le')}.`;
  const message = 'It contains NUL bytes or too many control characters to be text.';
  return createDecodeFailure('control_heavy', { code: 'binary', message, remedy }, bom);
}

export function createMalformedBomFailure(charset: string): DecodeFailure {
  const message = `It starts with the byte order mark of ${charset}, but what follows is not valid ${charset}.`;
  const remedy = 'It may be truncated or concatenated from two files. Save it again in one charset.';
  return createDecodeFailure('malformed_bom', { code: 'malformed_encoding', message, remedy }, true);
}

export function createAmbiguousCharsetFailure(path: string | undefined, candidates: string[]): DecodeFailure {
  return createDecodeFailure('ambiguous_legacy', {
    code: 'ambiguous_encoding',
    message: `It is not UTF-8, and its charset is ambiguous. It could be ${candidates.slice(0, 4).join(' or ')}.`,
    remedy: `Save it as UTF-8, or ${formatDeclarationHint(path, candidates[0]!)}, with the charset that it is in.`,
  });
}

export function createUndecodableFailure(path: string | undefined, message: string): DecodeFailure {
  return createDecodeFailure('undecodable', {
    code: 'malformed_encoding',
    message,
    remedy: `Save it as UTF-8, or ${formatDeclarationHint(path, 'windows-1252')}, with the charset that it is in.`,
  });
}

function formatDeclarationHint(path: string | undefined, charset: string): string {
  return `add ${JSON.stringify(path ?? 'path/to/file')} = "${charset}" under [encodings] in .waybill/project.toml`;
}

function createDecodeFailure(failure: EncodingFailure, omission: Omission, bom = false): DecodeFailure {
  const encoding: Encoding = { charset: null, confidence: 'none', bom, truncated: false, replacements: 0, failure };
  return { ok: false, omission, encoding };
}
