import { createRefusalError } from '../../contracts/errors.ts';
import { formatExactCount } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { SelectionDirective, Selector, Tier } from '../../contracts/selection.ts';
import { createOmittedResult, type SelectionReason } from '../../contracts/waybill.ts';
import { findGeneratedFiles } from '../../workspace/fs/generated.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import { createFileLocator, type LocatedFile } from './locator.ts';
import type { SelectorMatch, ViewRequest } from './match.ts';
import { applyForceFull, applyMostSpecificView } from './precedence.ts';
import { mapInBatches } from '../../util/event-loop.ts';
import {
  listDirectoryFiles,
  formatSelector,
  getGlobBaseDirectory,
  createPathSelector,
  createSelectorMatcher,
} from './selectors.ts';

export interface ExpandInput {
  scope: WorkspaceContext;
  choices: SelectionDirective[];
  attached: Selector[];
  /** Null excludes the tracked files. */
  tier: Tier | null;
  except?: string;
  signal?: AbortSignal;
}

/** Returns the real paths of the files that `choices` and the tracked files select. */
export async function resolveSelectedPaths(scope: WorkspaceContext, choices: SelectionDirective[]): Promise<string[]> {
  return [...new Set(await getActivePaths(await expandSelectors({ scope, choices, attached: [], tier: 'full' })))];
}

/**
 * Returns the paths of the `selectorMatches` that resolved and are not excluded. A file appears once for each of its
 * matches.
 */
export function getActivePaths(selectorMatches: SelectorMatch[]): Promise<string[]> {
  return mapInBatches(selectorMatches, (batch) =>
    batch.filter(({ file, withdrawn }) => file.ok && !withdrawn).map(({ file }) => file.path),
  );
}

/**
 * Expands tracked files, choices and attachments into matches on real files, in that order. It reads no file content.
 */
export async function expandSelectors(input: ExpandInput): Promise<SelectorMatch[]> {
  const { scope, choices, attached, tier } = input;
  const resolveSelector = createSelectorResolver(input);
  const tracked = new Map<string, SelectorMatch>();
  const forcedNames = new Set<string>();
  for (const entry of tier ? scope.settings.tracked_files : []) {
    const selector = createPathSelector(scope.workspace, entry.path);
    const found = await resolveSelector(selector, 'tracked', entry.force_full ? 'full' : tier!);
    // A later entry overrides an earlier one for the same name, and the file keeps its position in the order.
    await mapInBatches(found, (batch) => {
      for (const match of batch) {
        // A generated file that an earlier entry names stays tracked.
        if (match.withdrawn && entry.auto_aggregate && tracked.has(match.name)) continue;
        tracked.set(match.name, entry.auto_aggregate ? match : { ...match, withdrawn: 'not_aggregated' });
        forcedNames[entry.force_full ? 'add' : 'delete'](match.name);
      }
    });
  }

  let selectorMatches = [...tracked.values()];
  let drops: Selector[] = [];
  for (const [index, choice] of choices.entries()) {
    if (choice.action === 'pin') {
      for (const match of await resolveSelector(choice.selector, 'pin', choice.view)) selectorMatches.push(match);
      continue;
    }
    drops.push(choice.selector);
    if (choices[index + 1]?.action === 'drop') continue;
    const applyDrops = createDropMapper(scope, drops);
    selectorMatches = await mapInBatches(selectorMatches, (batch) => batch.map(applyDrops));
    drops = [];
  }
  if (new Set(choices.flatMap((choice) => (choice.action === 'pin' ? [choice.view] : []))).size > 1)
    selectorMatches = applyMostSpecificView(selectorMatches);
  if (forcedNames.size > 0) selectorMatches = applyForceFull(selectorMatches, forcedNames);
  for (const selector of attached) {
    const matches = await resolveSelector(selector, 'attachment', 'full');
    selectorMatches = selectorMatches.concat(
      selector.type === 'file' ? await suggestCorrection(scope, matches[0]!) : matches,
    );
  }
  return selectorMatches;
}

/** If the file of `match` is missing, puts the most similar existing path in its remedy. */
async function suggestCorrection({ workspace }: WorkspaceContext, match: SelectorMatch): Promise<SelectorMatch> {
  const { file } = match;
  if (file.ok || file.omission.code !== 'missing') return match;
  const remedy = await (await import('./suggest-path.ts')).getMissingPathRemedy(workspace.root, file.path);
  return { ...match, file: { ...file, omission: { ...file.omission, remedy } } };
}

type SelectorResolver = (selector: Selector, reason: SelectionReason, view: Tier) => Promise<SelectorMatch[]>;

function createSelectorResolver({ scope: { workspace, settings }, except, signal }: ExpandInput): SelectorResolver {
  const locator = createFileLocator(workspace);
  const listings = new Map<string, string[]>();
  const located = new Map<string, LocatedFile>();

  const listDirectory = async (directory: string, limit?: number): Promise<string[]> => {
    const files =
      listings.get(directory) ??
      (await listDirectoryFiles(workspace, directory, limit)).filter((path) => path !== except);
    listings.set(directory, files);
    return files;
  };

  return async (selector, reason, view) => {
    const [label, viewRequest] = [formatSelector(selector), buildViewRequest(selector, view)];
    if (selector.type !== 'folder' && selector.type !== 'glob') {
      return [{ name: selector.path, file: locator.locatePath(selector.path), label, reason, viewRequest, selector }];
    }
    const matches = createSelectorMatcher(selector);
    const names =
      selector.type === 'folder'
        ? await listDirectory(selector.path, LIMITS.selectedFiles)
        : await mapInBatches(await listDirectory(getGlobBaseDirectory(selector)), (batch) => batch.filter(matches));
    if (names.length === 0) {
      const file = selector.type === 'folder' ? locator.locatePath(label) : null;
      const isEmpty = !file || (!file.ok && file.omission.code === 'not_a_file');
      return [{ name: label, file: isEmpty ? createNoMatchResult(label) : file, label, reason, viewRequest }];
    }
    const mayExceedLimit = located.size + names.length > LIMITS.selectedFiles;
    if (mayExceedLimit && located.size + names.filter((name) => !located.has(name)).length > LIMITS.selectedFiles)
      throw createTooManyFilesError(label);

    const generated = settings.context.include_generated ? null : await findGeneratedFiles(workspace.root, names);
    // A glob that matches only generated files, such as `*.lock`, names them.
    if (selector.type === 'glob' && generated?.size === names.length) generated.clear();

    return mapInBatches(names, (batch) => {
      signal?.throwIfAborted();
      return batch.map((name): SelectorMatch => {
        let file = located.get(name);
        if (!file) located.set(name, (file = locator.locateListedPath(name)));
        const withdrawn = generated?.has(name) ? 'generated' : undefined;
        return { name, file, label, reason, viewRequest, selector, withdrawn };
      });
    });
  };
}

/**
 * Builds the request for `selector`. A range or symbol with the `view` `full` requests only that part. With another
 * view, it requests that view with the part preserved.
 */
export function buildViewRequest(selector: Selector, view: Tier): ViewRequest {
  const surroundingView = view === 'full' ? null : view;
  if (selector.type === 'range') return { whole: surroundingView, ranges: [[selector.from, selector.to]], symbols: [] };
  if (selector.type === 'symbol') return { whole: surroundingView, ranges: [], symbols: [selector.symbol] };
  return { whole: view, ranges: [], symbols: [] };
}

/**
 * Creates a function that applies `drops` to an earlier match. A range or symbol drops only a pin with the identical
 * selector. Dropped files are looked up in a set, because a fit can drop thousands.
 */
function createDropMapper({ workspace }: WorkspaceContext, drops: Selector[]): (match: SelectorMatch) => SelectorMatch {
  const labels = new Set(drops.map(formatSelector));
  const filePaths = new Set<string>();
  const matchers: ((path: string) => boolean)[] = [];
  for (const selector of drops) {
    if (selector.type === 'glob') matchers.push(createSelectorMatcher(selector));
    if (selector.type !== 'file' && selector.type !== 'folder') continue;
    const target = resolveConfinedPath(workspace, selector.path);
    for (const path of new Set([selector.path, target.ok ? target.path : selector.path])) {
      if (selector.type === 'file') filePaths.add(path);
      else matchers.push(createSelectorMatcher({ ...selector, path }));
    }
  }
  const isDroppedPath = (path: string): boolean => filePaths.has(path) || matchers.some((matches) => matches(path));
  return (match) => {
    const isDropped = labels.has(match.label) || isDroppedPath(match.name) || isDroppedPath(match.file.path);
    return isDropped && !match.withdrawn ? { ...match, withdrawn: 'dropped' } : match;
  };
}

function createNoMatchResult(label: string): LocatedFile {
  const remedy = 'Check the selector. A file that git ignores must be selected by its own name.';
  return { ...createOmittedResult('missing', `${label} selects no file in this workspace.`, remedy), path: label };
}

function createTooManyFilesError(label: string): Error {
  const limit = formatExactCount(LIMITS.selectedFiles);
  return createRefusalError(
    'too_many_files',
    `With ${label}, the selection has over ${limit} files, which is the limit.`,
    'Select smaller directories, or have git ignore generated ones.',
  );
}
