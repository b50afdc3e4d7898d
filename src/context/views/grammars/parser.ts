import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Language, type Node, Parser, type Tree } from 'web-tree-sitter';
import { LIMITS } from '../../../contracts/limits.ts';
import { getDistPath } from '../../../util/installation.ts';
import { BUNDLED_GRAMMARS } from './bundled.ts';
import type { Grammar } from './grammar.ts';

/**
 * Parses `text`, passes its tree to `read` and frees the tree. Returns null if the parser exceeds its read or step
 * limit.
 */
export type ParseFunction = <T>(text: string, read: (root: Node) => T) => T | null;

const CHUNK_LENGTH = 4096;
/** Some grammars rescan from every line of a long comment. A read limit stops that deterministically. */
const READS_PER_CHUNK = 20;
const BASE_READ_LIMIT = 5000;
const STEPS_PER_REPORT = 100;

const parsers = new Map<string, Promise<ParseFunction>>();
let runtime: Promise<void> | undefined;

export function loadParser(grammar: Grammar): Promise<ParseFunction> {
  return parsers.getOrInsertComputed(grammar.name, () => createParser(grammar));
}

async function createParser({ name, rewriteUnsupportedSyntax }: Grammar): Promise<ParseFunction> {
  await (runtime ??= Parser.init());
  const file =
    name in BUNDLED_GRAMMARS
      ? getDistPath('grammars', `${name}.wasm`)
      : createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`);
  const parser = new Parser().setLanguage(await Language.load(readFileSync(file)));
  return (text, read) => {
    let tree = parseWithinLimits(parser, text, text);
    const rewritten = tree?.rootNode.hasError ? rewriteUnsupportedSyntax?.(text) : undefined;
    if (rewritten !== undefined && rewritten !== text) {
      tree?.delete();
      tree = parseWithinLimits(parser, rewritten, text);
    }
    try {
      return tree && read(tree.rootNode);
    } finally {
      tree?.delete();
    }
  };
}

/** Parses `input`. The nodes of the resulting tree return their text from `original`, which has the same length. */
function parseWithinLimits(parser: Parser, input: string, original: string): Tree | null {
  let source = input;
  let remainingReads = BASE_READ_LIMIT + (READS_PER_CHUNK * input.length) / CHUNK_LENGTH;
  let stepCount = 0;
  const tree = parser.parse((offset) => (--remainingReads < 0 ? '' : getChunk(source, offset)), null, {
    // WebAssembly cannot recover from running out of memory, so stop well before.
    progressCallback: () => (stepCount += STEPS_PER_REPORT) > LIMITS.parserSteps,
  });
  // A cancelled parse would otherwise resume on the next text.
  parser.reset();
  if (remainingReads < 0) {
    tree?.delete();
    return null;
  }
  // Nodes fetch their text through the same callback.
  source = original;
  remainingReads = Infinity;
  return tree;
}

/**
 * Returns the chunk at `offset` without splitting a surrogate pair. Given a whole string, the parser's own chunks can
 * split an emoji and cause a syntax error.
 */
function getChunk(text: string, offset: number): string {
  const end = offset + CHUNK_LENGTH;
  return text.slice(offset, (text.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end);
}
