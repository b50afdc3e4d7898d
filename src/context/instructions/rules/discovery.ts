import { posix } from 'node:path';
import { LIMITS } from '../../../contracts/limits.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import type { Omission } from '../../../contracts/waybill.ts';
import { yieldToEventLoop } from '../../../util/event-loop.ts';
import { collectAncestorDirectories } from '../../../workspace/fs/ancestors.ts';
import { findRuleImports } from './imports.ts';
import {
  createPersonalReader,
  createTextSymlinkOmission,
  createRuleReader,
  type RuleReader,
  type RuleFile,
} from './reader.ts';

/** In each directory, the first of these files that contains rules is loaded. */
export const RULE_FILE_NAMES = ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'];
export const RULES_DIRECTORY = '.waybill/rules';

export interface Rule {
  path: string;
  /** Symlinks to the file and copies of it. */
  aliases: string[];
  importedBy?: string;
  omission?: Omission;
}

interface RuleSearch {
  reader: RuleReader;
  /** By path, in the order in which they are sent. */
  rules: Map<string, Rule>;
  byText: Map<string, Rule>;
  /** Maps each real path whose imports were followed to the import depth at which that happened. */
  followedDepths: Map<string, number>;
}

/**
 * Finds the builtin runner's rule files: the root's, then `.waybill/rules`, then those in the ancestor directories of
 * `selectedPaths`, parents first. Each import follows the file that imports it.
 */
export async function findRules(
  scope: WorkspaceContext,
  selectedPaths: string[],
  reader?: RuleReader,
): Promise<Rule[]> {
  const { rules: rulesSetting } = scope.settings.context;
  if (rulesSetting === 'none') return [];
  const search = createRuleSearch(reader ?? createRuleReader(scope));
  await addDirectoryRules(search, '.');
  const names = search.reader.list(RULES_DIRECTORY);
  if (!Array.isArray(names)) addOmission(search, RULES_DIRECTORY, names);
  for (const name of Array.isArray(names) ? names : []) {
    if (/^[^.].*\.md$/i.test(name)) await addRuleFile(search, `${RULES_DIRECTORY}/${name}`);
  }
  for (const directory of rulesSetting === 'all' ? collectAncestorDirectories(selectedPaths) : [])
    await addDirectoryRules(search, directory);
  return [...search.rules.values()];
}

/** Finds the user's own rule file in `WAYBILL_HOME`, and its imports. Their paths start with `HOME_PREFIX`. */
export async function findPersonalRules(scope: WorkspaceContext): Promise<Rule[]> {
  const reader = scope.settings.context.rules === 'none' ? null : createPersonalReader(scope);
  if (!reader) return [];
  const search = createRuleSearch(reader);
  await addDirectoryRules(search, '.');
  return [...search.rules.values()].map(({ path, importedBy, omission }) => ({
    path: reader.prefix + path,
    aliases: [],
    importedBy: importedBy && reader.prefix + importedBy,
    omission:
      omission?.code === 'outside_workspace'
        ? {
            ...omission,
            message: `${importedBy ?? 'A personal rule'} cannot load ${path}: only Markdown files in WAYBILL_HOME are personal rules.`,
            remedy: 'Put the file, or a symlink to it, in WAYBILL_HOME.',
          }
        : omission,
  }));
}

function createRuleSearch(reader: RuleReader): RuleSearch {
  return { reader, rules: new Map(), byText: new Map(), followedDepths: new Map() };
}

async function addDirectoryRules(search: RuleSearch, directory: string): Promise<void> {
  await yieldToEventLoop();
  let hasRuleFile = false;
  for (const name of RULE_FILE_NAMES) {
    const path = directory === '.' ? name : `${directory}/${name}`;
    if (!search.reader.has(path)) continue;
    if (hasRuleFile) await addShadowedFile(search, path);
    else hasRuleFile = await addRuleFile(search, path);
  }
}

/**
 * Adds a rule file and returns whether it counts as its directory's rule file. A withheld file counts, since a sibling
 * may be a copy of it.
 */
async function addRuleFile(search: RuleSearch, path: string, importedBy?: string, depth: number = 0): Promise<boolean> {
  const file = await search.reader.read(path);
  if (!file.ok) {
    addOmission(search, file.path, file.omission, importedBy);
    return !['missing', 'not_a_file', 'outside_workspace'].includes(file.omission.code);
  }
  if (file.symlinkTarget) {
    const seen = search.rules.has(file.path);
    addOmission(search, file.path, createTextSymlinkOmission(file.path, file.symlinkTarget), importedBy);
    return !seen && addRuleFile(search, file.symlinkTarget, importedBy, depth);
  }
  if (file.text.trim() === '') return false;

  const rule = search.byText.get(normalizeRuleText(file)) ?? {
    path: file.path,
    aliases: [],
    ...(importedBy && { importedBy }),
  };
  search.byText.set(normalizeRuleText(file), rule);
  search.rules.set(rule.path, rule);
  addAliases(search, rule, [file.path, path]);
  // The imports of a copy are followed too: the same relative paths resolve to other files from another directory.
  await addImports(search, file, depth);
  return true;
}

async function addImports(search: RuleSearch, file: RuleFile, depth: number): Promise<void> {
  if (depth >= (search.followedDepths.get(file.path) ?? Infinity)) return;
  search.followedDepths.set(file.path, depth);
  for (const { path, omission } of findRuleImports(search.reader, file)) {
    if (omission) addOmission(search, path, omission, file.path);
    else if (depth < LIMITS.ruleImportDepth) await addRuleFile(search, path, file.path, depth + 1);
    else if (!search.followedDepths.has(path)) addOmission(search, path, createImportDepthOmission(path), file.path);
  }
}

/** Adds a lower-precedence rule file as an alias if it links to a loaded rule, duplicates it or only imports it. */
async function addShadowedFile(search: RuleSearch, path: string): Promise<void> {
  const file = await search.reader.read(path);
  if (!file.ok) return;
  if (file.symlinkTarget)
    return addOmission(search, file.path, createTextSymlinkOmission(file.path, file.symlinkTarget));
  const imported = /^@(\S+)$/.exec(normalizeRuleText(file))?.[1];
  const target = imported ? await search.reader.read(posix.join(posix.dirname(file.path), imported)) : file;
  const rule = target.ok ? search.byText.get(normalizeRuleText(target)) : undefined;
  if (rule) addAliases(search, rule, [path]);
}

function addAliases(search: RuleSearch, rule: Rule, paths: string[]): void {
  for (const path of paths) {
    if (path === rule.path || rule.aliases.includes(path)) continue;
    rule.aliases.push(path);
    // The path may already be recorded as exceeding the depth limit.
    search.rules.delete(path);
  }
}

function addOmission(search: RuleSearch, path: string, omission: Omission, importedBy?: string): void {
  if (!search.rules.has(path))
    search.rules.set(path, { path, aliases: [], omission, ...(importedBy && { importedBy }) });
}

/** Normalizes line endings and surrounding whitespace, so that copies saved by different editors compare equal. */
export function normalizeRuleText(file: RuleFile): string {
  return file.text.replaceAll('\r\n', '\n').trim();
}

function createImportDepthOmission(path: string): Omission {
  return {
    code: 'unsupported',
    message: `${path} is more than ${LIMITS.ruleImportDepth} imports away from a rule file.`,
    remedy: 'Import it from a file nearer the start of the chain.',
  };
}
