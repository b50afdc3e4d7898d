import { decodeWithCharset } from './codec.ts';

const SAMPLE_BYTES = 16_384;
const CHARSETS = ['utf-32le', 'utf-32be', 'utf-16le', 'utf-16be'];

const NON_TEXT_CHARACTER = /(?![\t-\r\x1b])[\p{Cc}\p{Cn}]/u; // oxlint-disable-line no-control-regex
const ALPHABETIC = /[\t-\u10ff\u1e00-\u27bf\u{1f300}-\u{1faff}]/gu;
const EAST_ASIAN = /[\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff00-\uffef]/gu;

/** Detects UTF-16 or UTF-32 without a BOM. Returns null unless exactly one width and byte order decodes to text. */
export async function detectWideCharset(bytes: Uint8Array): Promise<{ charset: string; text: string } | null> {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  // Any line of such text contains a space, a line ending or an ASCII letter, and therefore a zero byte.
  if (!sample.includes(0)) return null;
  const highByteRatio = sample.filter((byte) => byte > 0x7f).length / sample.length;
  const candidates = [];
  for (const charset of CHARSETS) {
    const codeUnitBytes = charset.startsWith('utf-32') ? 4 : 2;
    if (bytes.length % codeUnitBytes !== 0 || (codeUnitBytes === 4 && sample[charset.endsWith('le') ? 3 : 0] !== 0))
      continue;
    const text = await decodeWithCharset(charset, bytes);
    if (
      text !== null &&
      isPlausibleText(text.slice(0, SAMPLE_BYTES / codeUnitBytes), codeUnitBytes === 4 || highByteRatio > 0.1)
    ) {
      candidates.push({ charset, text });
    }
  }
  return candidates.length === 1 ? candidates[0]! : null;
}

/**
 * Returns whether `text` is plausible. Any two ASCII letters decode as one Chinese character, so `allowEastAsian` is
 * set only if the bytes are not mostly ASCII.
 */
function isPlausibleText(text: string, allowEastAsian: boolean): boolean {
  const length = Array.from(text).length;
  if (length < 2 || NON_TEXT_CHARACTER.test(text)) return false;
  const getMatchRatio = (pattern: RegExp) => (text.match(pattern)?.length ?? 0) / length;
  if (getMatchRatio(/[\t-~]/g) > 0.75) return true;
  const knownRatio = getMatchRatio(ALPHABETIC) + (allowEastAsian ? getMatchRatio(EAST_ASIAN) : 0);
  return length >= 6 && /[ \n]/.test(text) && knownRatio > 0.98;
}
