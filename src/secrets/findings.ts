import type { Digest } from '../contracts/waybill.ts';
import { computeDigest } from '../util/digest.ts';

/** The rule for a value of an environment file or of a secret variable. */
export const KNOWN_VALUE_RULE = 'known-value';

/** The offsets of a credential in a text. */
export interface SecretSpan {
  rule: string;
  start: number;
  end: number;
}

export interface SecretFinding {
  rule: string;
  line: number;
  /**
   * The digest of the credential itself, so that allowing it survives other edits to the file and covers no other
   * credential.
   */
  digest: Digest;
}

/** Sorts `spans` by offset and merges those that overlap. The span that starts first, or else the longest, names the rule. */
function mergeSpans(spans: SecretSpan[]): SecretSpan[] {
  const merged: SecretSpan[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const previous = merged.at(-1);
    if (previous && span.start < previous.end) previous.end = Math.max(previous.end, span.end);
    else merged.push({ ...span });
  }
  return merged;
}

export function createFindings(text: string, spans: SecretSpan[]): SecretFinding[] {
  let line = 1;
  let nextNewline = text.indexOf('\n');
  return mergeSpans(spans).map(({ rule, start, end }) => {
    for (; nextNewline !== -1 && nextNewline < start; nextNewline = text.indexOf('\n', nextNewline + 1)) line++;
    return { rule, line, digest: computeDigest(text.slice(start, end)) };
  });
}

/** Replaces each of `spans` in `text` with a placeholder that names its rule. */
export function maskSpans(text: string, spans: SecretSpan[]): string {
  let masked = '';
  let copiedOffset = 0;
  for (const { rule, start, end } of mergeSpans(spans)) {
    masked += text.slice(copiedOffset, start) + (rule === KNOWN_VALUE_RULE ? '[masked]' : `[masked: ${rule}]`);
    copiedOffset = end;
  }
  return masked + text.slice(copiedOffset);
}

/** Returns `findings` and those of `additional` that are about another credential. */
export function combineFindings(findings: SecretFinding[], additional: SecretFinding[]): SecretFinding[] {
  const digests = new Set(findings.map(({ digest }) => digest));
  return [...findings, ...additional.filter(({ digest }) => !digests.has(digest))];
}

/** Returns the span of each match of `pattern`, which needs the flags `dg`: its first group, or else the whole match. */
export function findPatternSpans(text: string, rule: string, pattern: RegExp): SecretSpan[] {
  return Array.from(text.matchAll(pattern), ({ indices }) => {
    const [start, end] = indices![1] ?? indices![0]!;
    return { rule, start, end };
  });
}
