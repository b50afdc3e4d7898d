// Chooses narrower views for pinned files, so that an over-budget selection fits.
import type { SelectionDirective, Tier } from '../../contracts/selection.ts';
import { isExplicitItem } from '../../contracts/waybill.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import { openDerivedCache } from '../derive/cache.ts';
import { createCandidatePreparer, type CandidatePreparer } from '../derive/prepare.ts';
import type { ContentSize } from '../derive/prepared.ts';
import type { Candidate } from '../selection/candidate.ts';
import { buildViewRequest } from '../selection/expand.ts';
import { gatherCandidates } from '../selection/gather-candidates.ts';
import { detectLanguage } from '../views/languages.ts';
import { composeContext } from './compose.ts';
import type { ComposeInput } from './input.ts';
import { mergeViewRequests } from './merge.ts';

/** Room for the list of omissions, and for the files to grow a little before the next run. */
const RESERVE = { tokens: 40, bytes: 200, fraction: 0.01 };
const NARROWER_VIEWS: Record<Tier, Tier[]> = { full: ['skeleton', 'outline'], skeleton: ['outline'], outline: [] };
const DROPPED: ViewOption = { view: 'dropped', cost: { tokens: 0, bytes: 0 } };

interface ViewOption {
  view: Tier | 'range' | 'dropped';
  cost: ContentSize;
}

interface PinnedFile {
  candidate: Candidate;
  /** The pinned view, then each narrower view that costs less. */
  options: ViewOption[];
  chosen: ViewOption;
}

export interface FitChange {
  path: string;
  from: ViewOption['view'];
  to: ViewOption['view'];
  saved_tokens: number;
}

export interface FitResult {
  /** `impossible` means that the items which fit may not change exceed the budget by themselves. */
  outcome: 'already_fits' | 'narrowed' | 'impossible';
  changes: FitChange[];
  /** The directives that make the changes, when they follow those of the selection. */
  choices: SelectionDirective[];
}

/** Returns the relevance of each of `paths`. A higher score is more relevant, and a missing one is 0. */
export type RelevanceRanker = (paths: string[]) => Promise<Map<string, number>>;

/**
 * Narrows the least relevant pinned files to a skeleton or an outline until the explicit items fit `input.limit`. Drops
 * files only if every view is already the narrowest. Rules, notes, attachments and injections are never changed.
 */
export async function fitSelection(input: ComposeInput, rankPaths: RelevanceRanker): Promise<FitResult> {
  const { items } = (await composeContext(input)).waybill;
  if (!items.some((item) => item.omission?.code === 'over_budget' && isExplicitItem(item)))
    return { outcome: 'already_fits', changes: [], choices: [] };

  const cache = openDerivedCache(input.scope.cacheDir);
  try {
    const preparer = createCandidatePreparer(input.scope, cache, input);
    const { files, remaining } = await measureSelection(input, preparer);
    const sorted = await sortByRelevance(input, files, rankPaths);
    const measureOptions = (file: PinnedFile): Promise<void> => addNarrowerOptions(file, preparer, input);
    return (await chooseViews(sorted, remaining, measureOptions))
      ? describeChanges(sorted)
      : { outcome: 'impossible', changes: [], choices: [] };
  } finally {
    cache.save();
  }
}

/** Returns the files that may be narrowed, and what is left of the budget after all explicit items. It may be negative. */
async function measureSelection(
  input: ComposeInput,
  preparer: CandidatePreparer,
): Promise<{ files: PinnedFile[]; remaining: ContentSize }> {
  const getUsable = (unit: keyof ContentSize): number =>
    (input.limit[unit] ?? Infinity) * (1 - RESERVE.fraction) - RESERVE[unit];
  const remaining = { tokens: getUsable('tokens'), bytes: getUsable('bytes') };
  const files: PinnedFile[] = [];
  for (const candidate of (await gatherCandidates(input)).candidates.filter(({ automatic }) => !automatic)) {
    const { cost, content } = await preparer.prepare(candidate);
    remaining.tokens -= cost.tokens;
    remaining.bytes -= cost.bytes;
    const chosen: ViewOption = { view: candidate.viewRequest.whole ?? 'range', cost };
    if (content && candidate.reasons.every((reason) => reason === 'pin' || reason === 'tracked'))
      files.push({ candidate, options: [chosen], chosen });
    await yieldToEventLoop();
    input.signal?.throwIfAborted();
  }
  return { files, remaining };
}

/** Sorts the least relevant first. On a tie, a file that only a directory or glob selects comes first, then the larger. */
async function sortByRelevance(
  input: ComposeInput,
  files: PinnedFile[],
  rankPaths: RelevanceRanker,
): Promise<PinnedFile[]> {
  const scores = await rankPaths(files.map(({ candidate }) => candidate.id));
  const namedPaths = new Set(
    input.selection.choices.flatMap(({ selector }) => ('path' in selector ? [selector.path] : [])),
  );
  const getScore = ({ candidate }: PinnedFile): number => scores.get(candidate.id) ?? 0;
  const getNamedRank = ({ candidate }: PinnedFile): number => Number(namedPaths.has(candidate.id));
  return files.toSorted(
    (a, b) =>
      getScore(a) - getScore(b) || getNamedRank(a) - getNamedRank(b) || b.chosen.cost.tokens - a.chosen.cost.tokens,
  );
}

async function addNarrowerOptions(
  { candidate, options }: PinnedFile,
  preparer: CandidatePreparer,
  { selection, signal }: ComposeInput,
): Promise<void> {
  const { whole } = candidate.viewRequest;
  // The file's range and symbol pins stay, so their lines are kept and their own view is the narrowest possible.
  const partRequests = selection.choices.flatMap((choice) =>
    choice.action === 'pin' &&
    choice.selector.type !== 'file' &&
    'path' in choice.selector &&
    choice.selector.path === candidate.id
      ? [buildViewRequest(choice.selector, choice.view)]
      : [],
  );
  for (const view of whole && detectLanguage(candidate.id) ? NARROWER_VIEWS[whole] : []) {
    const viewRequest = mergeViewRequests([{ whole: view, ranges: [], symbols: [] }, ...partRequests]);
    const { cost, content } = await preparer.prepare({ ...candidate, viewRequest });
    if (content && cost.tokens < options.at(-1)!.cost.tokens) options.push({ view, cost });
  }
  await yieldToEventLoop();
  signal?.throwIfAborted();
}

/** Sets the `chosen` view of `files`, which are sorted least relevant first. Returns whether the result fits. */
async function chooseViews(
  files: PinnedFile[],
  remaining: ContentSize,
  measureOptions: (file: PinnedFile) => Promise<void>,
): Promise<boolean> {
  const fits = (): boolean => remaining.tokens >= 0 && remaining.bytes >= 0;
  const choose = (file: PinnedFile, option: ViewOption): void => {
    remaining.tokens += file.chosen.cost.tokens - option.cost.tokens;
    remaining.bytes += file.chosen.cost.bytes - option.cost.bytes;
    file.chosen = option;
  };
  const chooseFirstThatFits = (file: PinnedFile, options: ViewOption[]): void => {
    for (const option of [...options, file.chosen]) {
      choose(file, option);
      if (fits()) return;
    }
  };
  for (const file of files) {
    if (fits()) break;
    await measureOptions(file);
    choose(file, file.options.at(-1)!);
  }
  for (const file of files) if (!fits()) choose(file, DROPPED);
  if (!fits()) return false;

  // The last step may have freed more than was needed. Dropped files return first, and then views widen.
  const mostRelevantFirst = files.toReversed();
  for (const file of mostRelevantFirst) if (file.chosen === DROPPED) chooseFirstThatFits(file, file.options.slice(-1));
  for (const file of mostRelevantFirst) chooseFirstThatFits(file, file.options);
  return true;
}

function describeChanges(files: PinnedFile[]): FitResult {
  const changes = files.flatMap(({ candidate, options: [original], chosen }): FitChange[] =>
    chosen === original
      ? []
      : [
          {
            path: candidate.id,
            from: original!.view,
            to: chosen.view,
            saved_tokens: original!.cost.tokens - chosen.cost.tokens,
          },
        ],
  );
  const aliasesByPath = new Map(files.map(({ candidate }) => [candidate.id, candidate.aliases ?? []]));
  const choices = changes
    // A symlink to the file may have a pin of its own.
    .flatMap(({ path, to }) =>
      [path, ...aliasesByPath.get(path)!].map((name): SelectionDirective => {
        const selector = { type: 'file', path: name } as const;
        return to === 'dropped' ? { action: 'drop', selector } : { action: 'pin', selector, view: to as Tier };
      }),
    )
    // Consecutive drops are applied in one pass.
    .sort((a, b) => a.action.localeCompare(b.action));
  return { outcome: 'narrowed', changes, choices };
}
