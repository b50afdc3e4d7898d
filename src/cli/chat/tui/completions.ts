import { posix } from 'node:path';
import type { AutocompleteItem, AutocompleteProvider, AutocompleteSuggestions } from '@earendil-works/pi-tui';
import { listAgentNames } from '../../../app/admission/run-config.ts';
import type { App } from '../../../app/app.ts';
import { getSelectionLocations } from '../../../app/context/pins/pins.ts';
import { loadWorkspaceContext, type ProjectLocation } from '../../../app/project/location.ts';
import type { SlashSession } from '../../../app/slash/session.ts';
import { listPromptCommands } from '../../../context/instructions/commands/discovery.ts';
import { listSkills } from '../../../context/instructions/skills/discovery.ts';
import {
  isSlashCommandName,
  parseSlashCommandName,
  SLASH_COMMANDS,
  type SlashCommand,
} from '../../../contracts/ui/slash.ts';
import { escapeSingleLine } from '../../../contracts/text/escape.ts';
import { findBestMatches } from '../../../contracts/text/fuzzy.ts';
import { listFiles } from '../../../workspace/fs/list-files.ts';
import { getProjectRelativePath } from '../../../workspace/fs/paths.ts';
import { COMMAND_ALIASES, resolveCommandAlias } from '../../../contracts/ui/slash-aliases.ts';
import { LOCAL_COMMANDS } from './help.ts';

const MAX_SUGGESTIONS = 50;
const PATH_CACHE_TTL_MS = 3000;

/** Fuzzy completion of commands, their arguments and `@` paths. */
export class ChatCompletions implements AutocompleteProvider {
  readonly triggerCharacters: string[] = ['@'];
  readonly #app: App;
  readonly #session: SlashSession;
  /** The word that the displayed suggestions match. */
  #suggestedPrefix = '';
  #pathCache: { root: string; expiresAt: number; paths: Promise<string[]> } | undefined;

  constructor(app: App, session: SlashSession) {
    this.#app = app;
    this.#session = session;
  }

  async getSuggestions(
    lines: string[],
    cursorLine: number,
    cursorColumn: number,
    { force = false, signal }: { force?: boolean; signal: AbortSignal },
  ): Promise<AutocompleteSuggestions | null> {
    const line = (lines[cursorLine] ?? '').slice(0, cursorColumn);
    const prefix = /(?:\\ |\S)*$/.exec(line.slice(-1000))![0];
    // A completion failure, such as invalid settings, is reported when the input is submitted.
    const items = await this.#listItems(cursorLine === 0 ? line : prefix, prefix, force).catch(() => []);
    const safeItems = items.filter(({ value }) => escapeSingleLine(value) === value);
    if (!signal.aborted) this.#suggestedPrefix = prefix;
    return safeItems.length > 0 ? { items: safeItems, prefix } : null;
  }

  applyCompletion(
    lines: string[],
    cursorLine: number,
    cursorColumn: number,
    { value }: AutocompleteItem,
    prefix: string,
  ): { lines: string[]; cursorLine: number; cursorCol: number } {
    // Keys can arrive faster than suggestions. A suggestion for an earlier word could run the wrong command.
    if (prefix !== this.#suggestedPrefix) return { lines, cursorLine, cursorCol: cursorColumn };
    const line = lines[cursorLine] ?? '';
    const head = line.slice(0, cursorColumn - prefix.length) + value + (value.endsWith('/') ? '' : ' ');
    const tail = line.slice(cursorColumn).replace(/^\S* ?/, '');
    return { lines: lines.with(cursorLine, head + tail), cursorLine, cursorCol: head.length };
  }

  async #listItems(line: string, word: string, isForced: boolean): Promise<AutocompleteItem[]> {
    if (/^\/[^\s/]*$/.test(line)) return this.#listCommands(word);
    if (word.startsWith('@')) return this.#listPaths('@', word.slice(1));
    const name = parseSlashCommandName(resolveCommandAlias(line));
    const { completions, flags = [] }: Partial<SlashCommand> = isSlashCommandName(name) ? SLASH_COMMANDS[name] : {};
    // Arguments are completed only on Tab, so that Enter never replaces a typed glob or name with a fuzzy match.
    if (!isForced) return [];
    if (word.startsWith('--'))
      return matchValues(
        flags.map((flag) => `--${flag.replace('=', '')}`),
        word,
      );
    if (completions === 'agents') return matchValues(await listAgentNames(this.#app, this.#session.location), word);
    if (completions === 'skills') {
      const { skills } = await listSkills(await loadWorkspaceContext(this.#app, this.#getLocation()));
      return matchValues(
        skills.map(({ id }) => id),
        word,
      );
    }
    if (typeof completions === 'object') return matchValues(completions, word);
    return completions === 'paths' || (!name && word) ? this.#listPaths('', word) : [];
  }

  async #listCommands(word: string): Promise<AutocompleteItem[]> {
    const promptCommands = await listPromptCommands(await loadWorkspaceContext(this.#app, this.#getLocation()));
    const items = [
      ...Object.entries({ ...SLASH_COMMANDS, ...LOCAL_COMMANDS }).map(
        ([name, { summary }]) => [name, summary] as const,
      ),
      ...promptCommands.map(({ name, description }) => [name, description] as const),
      ...COMMAND_ALIASES.entries().map(([alias, name]) => [alias, `The same as /${name}`] as const),
    ].map(([name, summary]) => ({ value: `/${name}`, label: `/${name}`, description: escapeSingleLine(summary) }));
    return findBestMatches(items, word.slice(1), ({ value }) => value.slice(1), MAX_SUGGESTIONS);
  }

  /** Matches the workspace's files and directories, relative to the working directory, with spaces escaped. */
  async #listPaths(prefix: string, rawQuery: string): Promise<AutocompleteItem[]> {
    const { root } = this.#getLocation().workspace;
    if (this.#pathCache?.root !== root || this.#pathCache.expiresAt < Date.now())
      this.#pathCache = { root, expiresAt: 0, paths: this.#loadPaths(root) };
    this.#pathCache.expiresAt = Date.now() + PATH_CACHE_TTL_MS;
    const query = rawQuery.replaceAll('\\ ', ' ').replace(/^\.\//, '');
    const paths = await this.#pathCache.paths;
    const matches = findBestMatches(paths, query, (path) => path, MAX_SUGGESTIONS);
    return [...(paths.includes(query) ? [query] : []), ...matches.filter((path) => path !== query)].map((path) => ({
      value: prefix + path.replaceAll(' ', '\\ '),
      label: path,
    }));
  }

  async #loadPaths(root: string): Promise<string[]> {
    const { workspace, directory } = this.#session.location;
    const base = getProjectRelativePath(workspace.root, directory) ?? '.';
    const paths = new Set<string>();
    for (const file of await listFiles(root)) {
      const path = base === '.' || base === '' ? file : posix.relative(`/${base}`, `/${file}`);
      for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) paths.add(path.slice(0, end + 1));
      paths.add(path);
    }
    return [...paths];
  }

  #getLocation(): ProjectLocation {
    const { location, draft } = this.#session;
    return getSelectionLocations(this.#app, { location, thread: draft.thread }).target;
  }
}

function matchValues(values: readonly string[], query: string): AutocompleteItem[] {
  return findBestMatches(values, query, (value) => value, MAX_SUGGESTIONS).map((value) => ({ value, label: value }));
}
