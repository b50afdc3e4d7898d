import { posix } from 'node:path';
import type { InstructionLoad } from '../../../contracts/instructions.ts';
import { hasInvalidFrontMatter, parseFrontMatter } from '../front-matter.ts';
import { createGlobMatcher } from '../../../util/glob.ts';
import type { AgentRules, RuleDirectory } from './agent-rules.ts';
import type { AgentSettingsOverrides } from './agent-settings.ts';
import {
  listRuleFiles,
  createInstructionLoad,
  addSearchDirectories,
  type InstructionLoadMap,
  type InstructionScan,
} from './scan.ts';

const LOADED_AT_START_REASON = 'Loaded at the start.';

/**
 * Finds the files that an agent's names and directories select, before sizes, duplicates and imports are considered.
 */
export async function findInstructionCandidates(
  scan: InstructionScan,
  rules: AgentRules,
  overrides: AgentSettingsOverrides,
): Promise<InstructionLoadMap> {
  const names = [...new Set([...overrides.names, ...rules.names])];
  if (overrides.names.length > 0) addSearchDirectories(scan, names);
  const searchPath = rules.needsGit && !scan.reader.has('.git') ? scan.directoryChain.slice(-1) : scan.directoryChain;
  const findExistingFiles = (directory: string, fileNames: string[] = []) =>
    fileNames.map((name) => posix.join(directory, name)).filter(scan.reader.has);
  const findFirstOnSearchPath = (fileNames: string[]) =>
    searchPath.flatMap((directory) => findExistingFiles(directory, fileNames))[0];
  const winningName =
    rules.nameSelection === 'first_name' ? names.find((name) => findFirstOnSearchPath([name])) : undefined;

  /** Returns the file that prevents `path` from loading, if any. */
  const findShadowingFile = (path: string, directory: string): string | undefined => {
    const [first] = findExistingFiles(directory, names);
    if (findExistingFiles(directory, rules.fallbackNames).includes(path)) return findFirstOnSearchPath(names) ?? first;
    if (winningName && searchPath.includes(directory)) {
      return path === posix.join(directory, winningName) ? undefined : findFirstOnSearchPath([winningName]);
    }
    return rules.nameSelection === 'all' || first === path ? undefined : first;
  };

  const loads: InstructionLoadMap = new Map();
  const otherDirectories = [...scan.searchedDirectories].filter((directory) => !searchPath.includes(directory)).sort();
  for (const directory of [...(rules.nearestFirst ? searchPath.toReversed() : searchPath), ...otherDirectories]) {
    const defaultLoad = searchPath.includes(directory)
      ? createInstructionLoad('included', null, LOADED_AT_START_REASON, { scope: directory })
      : resolveOtherDirectoryLoad(rules, directory);
    const rootNames = directory === '.' ? (rules.rootNames ?? []) : [];
    for (const path of findExistingFiles(directory, [...rootNames, ...names, ...(rules.fallbackNames ?? [])])) {
      const related = findShadowingFile(path, directory);
      if (related)
        loads.set(
          path,
          createInstructionLoad('omitted', 'shadowed', `${related} is read instead.`, { scope: directory, related }),
        );
      else if (!rules.reportedNames?.includes(path)) loads.set(path, defaultLoad);
      else
        loads.set(
          path,
          createInstructionLoad('uncertain', 'unverified', 'Users report that it is read. Its maker does not say.'),
        );
    }
    if (!rules.ruleDirectory) continue;
    for (const path of listRuleFiles(scan, posix.join(directory, rules.ruleDirectory.path))) {
      const outcome = await resolveRuleFileLoad(scan, rules.ruleDirectory, path, defaultLoad);
      if (outcome) loads.set(path, outcome);
    }
    const trailingPath = posix.join(directory, rules.ruleDirectory.before ?? '');
    if (loads.delete(trailingPath)) loads.set(trailingPath, defaultLoad);
  }

  const patterns = overrides.files.flatMap((pattern) =>
    searchPath.toReversed().map((directory) => posix.join(directory, pattern)),
  );
  for (const path of patterns.flatMap((pattern) => findMatchingFiles(scan, pattern))) {
    if (loads.get(path)?.status === 'included') continue;
    loads.delete(path);
    loads.set(path, createInstructionLoad('included', 'configured', "Named in the agent's settings in this project."));
  }
  return loads;
}

function resolveOtherDirectoryLoad(rules: AgentRules, scope: string): InstructionLoad {
  switch (rules.otherDirectories) {
    case 'on_read':
      return createInstructionLoad('conditional', 'on_read', `Loaded once the agent reads a file in ${scope}.`, {
        scope,
      });
    case 'reported':
      return createInstructionLoad('uncertain', 'unverified', `Users report that it applies to files in ${scope}.`, {
        scope,
      });
    case 'never':
      return createInstructionLoad('omitted', 'out_of_reach', `Loaded only if the agent is started in ${scope}.`, {
        scope,
      });
  }
}

/** Resolves how a file in a rule directory is loaded, based on its front matter. */
async function resolveRuleFileLoad(
  scan: InstructionScan,
  { suffix, keys, defaultActivation: otherwise, strictGlobs }: RuleDirectory,
  path: string,
  defaultLoad: InstructionLoad,
): Promise<InstructionLoad | null> {
  if (scan.reader.getKind(path) === 'folder') return defaultLoad;
  if (!path.endsWith(suffix)) {
    const looksLikeRule = /\.mdc?$/.test(path) && !/\/readme\.md$/i.test(path);
    return looksLikeRule
      ? { ...defaultLoad, status: 'omitted', code: 'wrong_extension', reason: `Its name does not end in ${suffix}.` }
      : null;
  }
  const file = await scan.reader.read(path);
  if (!file.ok) return defaultLoad;
  const header = await parseFrontMatter(file.text, Object.values(keys));
  const getFieldValues = (key?: string) =>
    [(key && header?.get(key)) || []].flat().filter((item) => typeof item === 'string');
  const globs = getFieldValues(keys.globs).join(', ');
  const createConditionalLoad = (code: string, reason: string, scope = defaultLoad.scope) =>
    createInstructionLoad('conditional', code, reason, { scope });

  if (getFieldValues(keys.always)[0] === 'true') return defaultLoad;
  const matchesEverything = globs.split(',').every((glob) => /^(?:\*\*)?(?:\/\*\*)?$/.test(glob.trim()));
  if (strictGlobs && (matchesEverything || (await hasInvalidFrontMatter(file.text)))) return defaultLoad;
  if (globs !== '') return createConditionalLoad('on_match', `Loaded for files that match ${globs}.`, globs);
  if (getFieldValues(keys.description).length > 0)
    return createConditionalLoad('on_choice', 'Loaded if the agent chooses it by its description.');
  return otherwise === 'always'
    ? defaultLoad
    : createConditionalLoad('on_request', `Loaded only on request, as its header sets no ${keys.globs}.`);
}

function findMatchingFiles(scan: InstructionScan, pattern: string): string[] {
  if (scan.reader.getKind(pattern) === 'file') return [pattern];
  return scan.files.length > 0 ? scan.files.filter(createGlobMatcher(pattern)) : [];
}
