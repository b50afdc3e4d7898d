// The parser is native and recursive: input nested a few thousand levels deep overflows its stack and crashes the
// process.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { LIMITS } from '../../../contracts/limits.ts';

/** About 750 brackets or 3,000 chained operators, under half of what fills a worker's stack. */
const MAX_SAFE_DEPTH = 3000;
const BRACKET_DEPTH = 4;

const [PLAIN, OPENS, CLOSES, CHAINS, ENDS, LINE] = [0, 1, 2, 3, 4, 5];
const ROLES = new Uint8Array(128).fill(PLAIN);
for (const [role, chars] of [
  [OPENS, '([{'],
  [CLOSES, ')]}'],
  [CHAINS, '?:=!~<+-*/%&|^.'],
  [ENDS, ',;'],
  [LINE, '\n'],
] as const) {
  for (const char of chars) ROLES[char.charCodeAt(0)] = role;
}
const ELSE = /\s{0,80}else\b/y;

/**
 * Parses with half of a worker's stack size, so input that passes here passes on any thread. Only a crash counts as a
 * failure.
 */
const TRIAL_PARSE_SCRIPT = `
const [parser, path, lang] = process.argv.slice(1);
const text = require('node:fs').readFileSync(0, 'utf8');
new (require('node:worker_threads').Worker)(
  'const { parser, args } = require("node:worker_threads").workerData; require(parser).parseSync(...args);',
  { eval: true, workerData: { parser, args: [path, text, lang ? { lang } : {}] }, resourceLimits: { stackSizeMb: 2 } },
).on('error', () => {});`;

/**
 * Returns whether `text` can be parsed without a stack overflow. A depth estimate clears nearly every file; the rest
 * get a trial parse in a child process.
 */
export function isSafeToParse(name: string, text: string, lang: string | undefined): boolean {
  const { maxDepth, punctuation } = estimateComplexity(text);
  if (punctuation > LIMITS.scriptPunctuation) return false;
  if (maxDepth <= MAX_SAFE_DEPTH) return true;
  const parser = createRequire(import.meta.url).resolve('oxc-parser');
  const args = ['-e', TRIAL_PARSE_SCRIPT, parser, name, lang ?? ''];
  return (
    spawnSync(process.execPath, args, { input: text, stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true })
      .status === 0
  );
}

/**
 * Estimates the nesting depth and counts punctuation. Strings and comments are included, which errs towards a trial
 * parse.
 */
function estimateComplexity(text: string): { maxDepth: number; punctuation: number } {
  const enclosingDepths: number[] = [];
  let baseDepth = 0;
  let depth = 0;
  let lastNewline = 0;
  let maxDepth = 0;
  let punctuation = 0;
  for (let offset = 0; offset < text.length; offset++) {
    const code = text.charCodeAt(offset);
    const role = code < 128 ? ROLES[code] : PLAIN;
    if (role === PLAIN) continue;
    if (role !== LINE) punctuation++;
    if (role === OPENS) {
      enclosingDepths.push(baseDepth, depth);
      baseDepth = depth += BRACKET_DEPTH;
    } else if (role === CLOSES) {
      depth = (enclosingDepths.pop() ?? 0) + 1;
      baseDepth = enclosingDepths.pop() ?? 0;
    } else if (role === CHAINS) depth++;
    else if (role === LINE) {
      // Without a semicolon, a blank line or a final brace marks the end of a statement.
      if ((offset - lastNewline <= 2 || text[offset - 1] === '}') && !isFollowedByElse(text, offset)) depth = baseDepth;
      lastNewline = offset;
    } else if (code !== 0x3b || !isFollowedByElse(text, offset)) depth = baseDepth;
    if (depth > maxDepth) maxDepth = depth;
  }
  return { maxDepth, punctuation };
}

function isFollowedByElse(text: string, offset: number): boolean {
  ELSE.lastIndex = offset + 1;
  return ELSE.test(text);
}
