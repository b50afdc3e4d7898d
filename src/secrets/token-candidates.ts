// Every credential format contains a long token, and source code has few. Searching only those keeps the scan cheap.

const MIN_TOKEN_LENGTH = 20;
/** A random token of this length may lack a digit, and an identifier is seldom that long. */
const MIN_DIGITLESS_TOKEN_LENGTH = 32;
const RANDOM_PART = /\d|[A-Z]{20}|[_-][A-Za-z]{20}|Token=/;
/** Some formats need the variable name or the URL before a token, or the host after it. */
const CONTEXT_CHARS = { before: 64, after: 20 };

/** Indexed by UTF-16 code unit. */
const IS_TOKEN_CHARACTER = new Uint8Array(1 << 16);
for (let code = 0; code < 128; code++) IS_TOKEN_CHARACTER[code] = Number(/[\w+/=~.-]/.test(String.fromCharCode(code)));

/** Returns the long tokens of `text` with their surroundings, separated by newlines. */
export function extractTokenCandidates(text: string): string {
  let candidates = '';
  let copiedOffset = 0;
  // A token contains a probed index, so only the characters around each probe are read.
  for (let probe = MIN_TOKEN_LENGTH - 1; probe < text.length; probe += MIN_TOKEN_LENGTH) {
    const earliestStart = probe - MIN_TOKEN_LENGTH + 1;
    let start = probe + 1;
    while (start > earliestStart && IS_TOKEN_CHARACTER[text.charCodeAt(start - 1)] === 1) start--;
    if (start > earliestStart) {
      probe = start - 1;
      continue;
    }
    while (probe < text.length && IS_TOKEN_CHARACTER[text.charCodeAt(probe)] === 1) probe++;
    if (probe - start < MIN_DIGITLESS_TOKEN_LENGTH && !RANDOM_PART.test(text.slice(start, probe))) continue;
    const contextStart = Math.max(start - CONTEXT_CHARS.before, copiedOffset);
    if (contextStart > copiedOffset) candidates += '\n';
    copiedOffset = probe + CONTEXT_CHARS.after;
    candidates += text.slice(contextStart, copiedOffset);
  }
  return candidates;
}
