import { chardet } from 'jschardet';
import { decodeWithCharset } from './codec.ts';
import { countForeignLetters, countMatches, countMisplacedCharacters } from './spelling.ts';

const SAMPLE_BYTES = 8192;
const NON_ASCII = /\P{ASCII}/gu;
const SPACE = Uint8Array.of(0x20);

/**
 * Each candidate charset, its name in the detector, and its prior as a score. Where several charsets give the same text,
 * the first is reported.
 */
const CANDIDATES: [charset: string, detectorName: string, prior: number][] = [
  ['windows-1252', 'cp1252', 1],
  ['windows-1250', 'cp1250', 0],
  ['iso-8859-2', 'iso8859-2', 0],
  ['windows-1254', 'cp1254', 0],
  ['windows-1257', 'cp1257', 0],
  ['iso-8859-3', 'iso8859-3', -1],
  ['macintosh', 'mac-roman', -1],
  ['ibm850', 'cp850', -1],
  ['ibm852', 'cp852', -1],
  ['windows-1251', 'cp1251', 0],
  ['koi8-r', 'koi8-r', 0],
  ['koi8-u', 'koi8-u', -1],
  ['ibm866', 'cp866', -1],
  ['ibm855', 'cp855', -1],
  ['iso-8859-5', 'iso8859-5', -1],
  ['x-mac-cyrillic', 'mac-cyrillic', -2],
  ['windows-1253', 'cp1253', 0],
  ['iso-8859-7', 'iso8859-7', 0],
  ['windows-1255', 'cp1255', 0],
  ['windows-1256', 'cp1256', 0],
  ['iso-8859-6', 'iso8859-6', -1],
  ['windows-874', 'cp874', 0],
  ['shift_jis', 'cp932', 0],
  ['euc-jp', 'euc_jis_2004', 0],
  ['euc-kr', 'cp949', 0],
  ['gb18030', 'gb18030', 0],
  ['big5', 'big5hkscs', 0],
];

/** The score by which the best decoding must lead the next one. */
const MIN_MARGIN = 2;
/** The score that each misplaced character or foreign letter costs. */
const ERROR_PENALTY = 3;
/** The shares of its non-ASCII characters that may be misplaced or foreign in an accepted decoding. */
const MAX_ERROR_RATE = { misplaced: 0.01, foreign: 0.1 };

interface Decoding {
  charset: string;
  text: string;
  /** The detector's similarity between the sample and a language in this charset, from 0 to 1. */
  confidence: number;
  prior: number;
}

interface ScoredDecoding extends Decoding {
  score: number;
  characterCount: number;
  misplacedCount: number;
  foreignCount: number;
}

/**
 * Ranks the candidate charsets for the words of `bytes` that contain non-ASCII bytes. `charset` is null unless the best
 * one is plausible and leads by a margin. `likely` lists the plausible ones, best first.
 */
export async function detectLegacyCharset(bytes: Uint8Array): Promise<{ charset: string | null; likely: string[] }> {
  const sample = extractNonAsciiWords(bytes);
  if (isCorruptUtf8(sample)) return { charset: null, likely: [] };
  if (await isWesternPunctuation(sample)) return { charset: 'windows-1252', likely: ['windows-1252'] };

  const byteCount = sample.filter((byte) => byte > 0x7f).length;
  const ranked = (await decodeCandidates(sample))
    .map((decoding) => scoreDecoding(decoding, byteCount))
    .sort((a, b) => b.score - a.score);
  const [best, rival] = ranked as [ScoredDecoding, ScoredDecoding?];
  const isAccepted = best.score - (rival?.score ?? -Infinity) >= MIN_MARGIN && hasEvidence(best, byteCount);
  const likely = ranked.filter(
    // The more confident the detector is, the more errors a suggestion may have.
    ({ misplacedCount, characterCount, confidence }) =>
      misplacedCount <= Math.max(1, (characterCount * confidence) / 5),
  );
  return { charset: isAccepted ? best.charset : null, likely: likely.map(({ charset }) => charset) };
}

/** The weight of the detector's verdict grows with the sample, and a few stray characters cannot outweigh it. */
function scoreDecoding(decoding: Decoding, byteCount: number): ScoredDecoding {
  const { text, confidence, prior } = decoding;
  const [misplacedCount, foreignCount] = [countMisplacedCharacters(text), countForeignLetters(text)];
  const weight = Math.sqrt(byteCount);
  const penalty = Math.min(ERROR_PENALTY * (misplacedCount + foreignCount), 4 * weight);
  const score = Math.log(confidence + 0.01) * Math.min(weight, 30) - penalty + prior;
  return { ...decoding, score, misplacedCount, foreignCount, characterCount: countMatches(text, NON_ASCII) };
}

/** The best decoding can still be wrong, because the true charset may not be a candidate or may not have been scored. */
function hasEvidence(decoding: ScoredDecoding, byteCount: number): boolean {
  const { charset, text, confidence, characterCount, misplacedCount, foreignCount } = decoding;
  if (misplacedCount > characterCount * MAX_ERROR_RATE.misplaced) return false;
  if (charset === 'windows-1252') return true;
  // Correct text scores higher the longer it is in a multi-byte charset, and the less ASCII it has in a single-byte one.
  const minConfidence =
    characterCount < byteCount
      ? Math.min(0.2, byteCount / 2000)
      : 0.17 * (byteCount / text.replaceAll(' ', '').length) ** 2;
  return (
    characterCount >= 4 &&
    foreignCount <= characterCount * MAX_ERROR_RATE.foreign &&
    confidence >= Math.max(0.02, minConfidence)
  );
}

/** Returns one decoding for each distinct text that the candidate charsets give. */
async function decodeCandidates(sample: Buffer): Promise<Decoding[]> {
  const includeEncodings = CANDIDATES.map(([, detectorName]) => detectorName);
  const results = chardet.detectAll(sample, { includeEncodings, ignoreThreshold: true, compatNames: false });
  const decodingsByText = new Map<string, Decoding>();
  for (const [charset, detectorName, prior] of CANDIDATES) {
    const text = await decodeWithCharset(charset, sample);
    if (text === null) continue;
    const decoding = decodingsByText.getOrInsert(text, { charset, text, confidence: 0, prior });
    const result = results.find(({ encoding }) => encoding === detectorName);
    decoding.confidence = Math.max(decoding.confidence, result?.confidence ?? 0);
  }
  return [...decodingsByText.values()];
}

/** English with curly quotes or a copyright sign has no foreign words for the detector to score. */
async function isWesternPunctuation(sample: Buffer): Promise<boolean> {
  const text = await decodeWithCharset('windows-1252', sample);
  return text !== null && /^[\p{ASCII}‘’“”–—…•©®™°§£€\xa0]*$/u.test(text) && countMisplacedCharacters(text) === 0;
}

/** Detects UTF-8 with a stray byte or a truncated character. Any legacy charset would garble its valid characters. */
function isCorruptUtf8(sample: Buffer): boolean {
  const text = sample.toString();
  const invalidCount = countMatches(text, /\ufffd/g);
  return countMatches(text, NON_ASCII) - invalidCount >= 2 * invalidCount;
}

/** The ASCII of a source file would outweigh its one comment. No byte below 0x30 is part of a multi-byte character. */
function extractNonAsciiWords(bytes: Uint8Array): Buffer {
  const words: Uint8Array[] = [SPACE];
  let size = 0;
  for (let start = 0, end = 0; start < bytes.length && size < SAMPLE_BYTES; start = ++end) {
    let hasHighByte = false;
    for (; end < bytes.length && bytes[end]! >= 0x30; end++) hasHighByte ||= bytes[end]! > 0x7f;
    if (!hasHighByte) continue;
    words.push(bytes.subarray(start, Math.min(end, start + SAMPLE_BYTES)), SPACE);
    size += end - start + 1;
  }
  return Buffer.concat(words);
}
