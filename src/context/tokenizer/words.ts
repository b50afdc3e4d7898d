// Splits UTF-8 into words: byte spans whose boundaries no `o200k_base` token can cross.
import { mixHashHigh, mixHashLow } from './ranks.ts';

/**
 * A longer span without a boundary, such as a line of one repeated character, is split anyway, which may add a token.
 */
const MAX_WORD_BYTES = 16 * 1024;

/**
 * `LEADING` is a space or tab just before visible ASCII, `WIDE` starts a character that is neither ASCII nor white
 * space, and `TAIL` continues a character.
 */
const [OTHER, LOWER, UPPER, DIGIT, SPACE, LEADING, LINE_END, MARK, APOSTROPHE, WIDE, TAIL] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
] as const;
const VISIBLE = Uint8Array.from({ length: 256 }, (_, byte) => Number(byte > 0x20 && byte < 0x7f));

/**
 * For each character kind, the bitmask of kinds that start a new token after it, according to the `o200k_base` split
 * pattern.
 */
const BOUNDARY_MASKS = new Uint16Array(TAIL + 1);
BOUNDARY_MASKS[LOWER] = createKindMask(UPPER, DIGIT, SPACE, LEADING, LINE_END, MARK);
BOUNDARY_MASKS[UPPER] = createKindMask(DIGIT, SPACE, LEADING, LINE_END, MARK);
BOUNDARY_MASKS[DIGIT] = createKindMask(LOWER, UPPER, SPACE, LEADING, LINE_END, MARK, APOSTROPHE);
BOUNDARY_MASKS[SPACE] = createKindMask(LEADING);
BOUNDARY_MASKS[LINE_END] = createKindMask(LOWER, UPPER, DIGIT, LEADING, WIDE);
BOUNDARY_MASKS[MARK] = BOUNDARY_MASKS[APOSTROPHE] = createKindMask(DIGIT, SPACE, LEADING);
BOUNDARY_MASKS[WIDE] = createKindMask(SPACE, LEADING);

/**
 * The rules above as a state transition table. An index encodes the previous kind, a byte, and whether the next byte is
 * visible. An entry encodes the next kind, in the same bits, and whether the byte starts a word.
 */
const TRANSITIONS = new Uint16Array((TAIL + 1) << 9);
for (let column = 0; column < 512; column++) {
  const kind = classifyByte(column >> 1, (column & 1) === 1);
  BOUNDARY_MASKS.forEach((boundaryMask, previous) => {
    // A contraction is one piece regardless of letter case, even `'lL`.
    const next = kind === TAIL ? previous : previous === APOSTROPHE && kind === LOWER ? UPPER : kind;
    TRANSITIONS[(previous << 9) | column] = (next << 9) | ((boundaryMask >> kind) & 1);
  });
}

const words = new Int32Array(3 * (MAX_WORD_BYTES + 4));

/**
 * Returns three numbers for each word in the next few kilobytes from `start`: the halves of its hash and its end
 * offset. The next call overwrites the result.
 */
export function splitNextWords(bytes: Uint8Array, start: number): Int32Array {
  let stop = Math.min(bytes.length, start + MAX_WORD_BYTES);
  for (const maxStop = stop + 3; stop < maxStop && (bytes[stop] ?? 0) >> 6 === 0b10;) stop++;
  const outputLength = scanWords(bytes, start, stop, words, TRANSITIONS, VISIBLE);
  // A possibly incomplete last word is left for the next call, unless it is the only word.
  return words.subarray(0, stop === bytes.length || outputLength === 0 ? outputLength + 3 : outputLength);
}

/**
 * Writes the words to `output`. The loop is branchless because word boundaries are unpredictable. Passing the tables as
 * arguments is faster.
 */
function scanWords(
  bytes: Uint8Array,
  start: number,
  stop: number,
  output: Int32Array,
  transitions: Uint16Array,
  visible: Uint8Array,
): number {
  let outputLength = 0;
  let high = 1;
  let low = 1;
  for (let offset = start, state = 0; ; offset++) {
    output[outputLength] = high;
    output[outputLength + 1] = low;
    output[outputLength + 2] = offset;
    if (offset === stop) return outputLength;
    const byte = bytes[offset]!;
    state = transitions[(state & ~1) | (byte << 1) | (offset + 1 < bytes.length ? visible[bytes[offset + 1]!]! : 0)]!;
    const startsWord = state & 1;
    outputLength += 3 * startsWord;
    high = mixHashHigh((high & (startsWord - 1)) | startsWord, byte);
    low = mixHashLow((low & (startsWord - 1)) | startsWord, byte);
  }
}

function classifyByte(byte: number, isBeforeVisible: boolean): number {
  // These four lead bytes start the non-ASCII whitespace characters.
  if (byte >= 0xc0) return [0xc2, 0xe1, 0xe2, 0xe3].includes(byte) ? OTHER : WIDE;
  if (byte >= 0x80) return TAIL;
  const character = String.fromCharCode(byte);
  if (/[a-z]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  if (/\d/.test(character)) return DIGIT;
  if (/[ \t]/.test(character)) return isBeforeVisible ? LEADING : SPACE;
  if (/[\r\n]/.test(character)) return LINE_END;
  if (character === "'") return APOSTROPHE;
  return /[!-~]/.test(character) ? MARK : OTHER;
}

function createKindMask(...kinds: number[]): number {
  return kinds.reduce((mask, kind) => mask | (1 << kind), 0);
}
