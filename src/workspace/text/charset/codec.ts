import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';

const MULTI_BYTE_CHARSETS = new Set(['shift_jis', 'euc-jp', 'iso-2022-jp', 'euc-kr', 'gbk', 'gb18030', 'big5']);

/** The supported charsets that are not in the WHATWG Encoding Standard. */
const ICONV_CHARSET = /^(?:utf-32[lb]e|ibm85[025])$/;

/** Common charset names that are not WHATWG labels. */
const ALIASES: Record<string, string> = {
  'utf-8-sig': 'utf-8',
  'latin-1': 'windows-1252',
  cp932: 'shift_jis',
  cp936: 'gbk',
  cp949: 'euc-kr',
  cp950: 'big5',
};

/** Returns the canonical name for a `label` such as `CP1251`, or null if the charset is unsupported. */
export function normalizeCharsetName(label: string): string | null {
  const normalizedLabel = label.trim().toLowerCase();
  const wideMatch = /^utf[-_]?(16|32)[-_]?(le|be)?$/.exec(normalizedLabel);
  if (wideMatch) return `utf-${wideMatch[1]}${wideMatch[2] ?? 'le'}`;
  if (/^(?:cp|ibm)85[025]$/.test(normalizedLabel)) return `ibm${normalizedLabel.slice(-3)}`;
  const name = normalizeEncoding(Object.hasOwn(ALIASES, normalizedLabel) ? ALIASES[normalizedLabel]! : normalizedLabel);
  return name === 'replacement' || name === 'x-user-defined' ? null : name;
}

/** Decodes `bytes`, or returns null if any byte is invalid in `charset`. A leading U+FEFF is preserved. */
export async function decodeWithCharset(charset: string, bytes: Uint8Array): Promise<string | null> {
  if (ICONV_CHARSET.test(charset)) {
    // This decoder substitutes U+FFFD for invalid input, which a round trip detects.
    const text = (await loadIconv()).decode(bytes, charset as 'utf-32le', { stripBOM: false });
    const reencoded = await encodeWithCharset(charset, text);
    return reencoded && Buffer.compare(reencoded, bytes) === 0 ? text : null;
  }
  try {
    return new TextDecoder(charset, { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return null;
  }
}

/** Encodes `text`, or returns null if `charset` cannot represent it. */
export async function encodeWithCharset(charset: string, text: string): Promise<Uint8Array | null> {
  if (/\p{Surrogate}/u.test(text)) return null;
  if (charset.startsWith('utf-8')) return Buffer.from(text);
  if (charset === 'utf-16le') return Buffer.from(text, 'utf16le');
  if (charset === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
  if (ICONV_CHARSET.test(charset)) {
    // This encoder substitutes `?` for a character that the charset lacks.
    const iconv = await loadIconv();
    const bytes = iconv.encode(text, charset as 'utf-32le');
    return iconv.decode(bytes, charset as 'utf-32le', { stripBOM: false }) === text ? bytes : null;
  }
  try {
    return (MULTI_BYTE_CHARSETS.has(charset) ? createMultibyteEncoder(charset) : createSinglebyteEncoder(charset))(
      text,
    );
  } catch {
    return null;
  }
}

async function loadIconv() {
  return (await import('iconv-lite')).default;
}
