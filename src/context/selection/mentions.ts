import type { Selector } from '../../contracts/selection.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import { detectLanguage } from '../views/languages.ts';
import { findExistingSelector, formatSelector, resolveProjectPath } from './selectors.ts';

/**
 * Matches an `@` at the start of a word (not in an email address), followed by a quoted path or the rest of the word.
 */
const MENTION = /(?<=^|[\s([{,;"'])@(?:"([^"\n]{1,1024})"([:#]\S{1,256})?|((?:\\ |[^\s"]){1,1024}))/g;
const CODE_SPAN = /``.*?``|`[^`]*`/g;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
/** Trailing punctuation that may belong to the sentence instead of the path. */
const TRAILING_PUNCTUATION = /(?:['’]s|[.,;:!?)\]}'])$/;
/** Captures a name with an extension, without the range, symbol or punctuation after it. */
const FILE_MENTION = /^([^@*?<>{}=:#]+\.[a-z][a-z\d]{0,9})(?:[:#].*|['’]s|[.,;!?)\]}']*)$/i;
const DATA_FILE = /\.(?:mdx?|txt|rst|jsonc?|toml|ya?ml|xml|html|csv|sql|sh|ini|ipynb|pdf|docx|png|jpe?g|log)$/i;
const MAX_MISSING_MENTIONS = 10;

/**
 * Returns the distinct files that `draft` mentions as `@path`, `@"a b.md"`, `@path:1-9` or `@path#Symbol`. Ignores
 * paths that do not exist. A directory needs a slash, as in `@test/`, to distinguish it from a decorator.
 */
export async function findMentions(workspace: Workspace, directory: string, draft: string): Promise<Selector[]> {
  if (!draft.includes('@')) return [];
  const selectors = new Map<string, Selector>();
  for (const word of listMentionWords(draft)) {
    const selector = resolveMention(workspace, directory, word);
    if (selector) selectors.set(formatSelector(selector), selector);
    await yieldToEventLoop();
  }
  return [...selectors.values()];
}

/**
 * Returns the mentions in `draft` that look like the path of a file which does not exist. Packages (`@types/node`),
 * handles and decorators (`@app.route`) do not.
 */
export function findMissingMentions(workspace: Workspace, directory: string, draft: string): Selector[] {
  const selectors: Selector[] = [];
  for (const word of listMentionWords(draft)) {
    const text = FILE_MENTION.exec(word)?.[1];
    const isFileName = text && (/\w[/\\]/.test(text) || detectLanguage(text) || DATA_FILE.test(text));
    if (!isFileName || /^[/~]/.test(text) || resolveMention(workspace, directory, word)) continue;
    const path = resolveProjectPath(workspace, directory, text.replaceAll('\\ ', ' ').replaceAll('\\', '/'));
    if (path !== null && selectors.push({ type: 'file', path }) === MAX_MISSING_MENTIONS) break;
  }
  return selectors;
}

function listMentionWords(draft: string): Set<string> {
  const words = new Set<string>();
  for (const line of iterateProseLines(draft)) {
    for (const [, path, suffix = '', word] of line.matchAll(MENTION)) words.add(word ?? path + suffix);
  }
  return words;
}

function resolveMention(workspace: Workspace, directory: string, word: string): Selector | null {
  for (let text = word, trimCount = 0; /[^./\\]/.test(text) && trimCount < 6; trimCount++) {
    const selector = findExistingSelector(workspace, directory, text);
    const endsSentence = TRAILING_PUNCTUATION.test(text);
    if (selector?.type === 'folder' && !endsSentence) return /[/\\]/.test(text) ? selector : null;
    if (selector?.type === 'file' || (selector && !endsSentence)) return selector;
    if (!endsSentence) break;
    text = text.replace(TRAILING_PUNCTUATION, '');
  }
  return null;
}

/** Yields the lines of `draft` outside fenced code blocks, with code spans removed. */
function* iterateProseLines(draft: string): Iterable<string> {
  let fence: string | undefined;
  for (const line of draft.split('\n')) {
    const fenceMarker = FENCE.exec(line)?.[1];
    if (fence === undefined && fenceMarker === undefined) yield line.replace(CODE_SPAN, ' ');
    else if (fence === undefined) fence = fenceMarker;
    else if (fenceMarker?.startsWith(fence)) fence = undefined;
  }
}
