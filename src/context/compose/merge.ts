// Merges all selector matches and injections of one file into a single item.
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { TIERS, type Injection } from '../../contracts/selection.ts';
import { createOmittedResult, type Omission, type SelectionReason } from '../../contracts/waybill.ts';
import { mapInBatches } from '../../util/event-loop.ts';
import { createInMemorySource, FULL_VIEW_REQUEST, type Candidate } from '../selection/candidate.ts';
import type { CandidateInput } from './input.ts';
import type { SelectorMatch, ViewRequest } from '../selection/match.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';

/** The order in which files receive budget, and in which an item lists its reasons. */
const PRECEDENCE: SelectionReason[] = ['skill', 'rule', 'pin', 'injection', 'attachment', 'tracked'];

const WITHDRAWAL_CODES = ['dropped', 'not_aggregated', 'generated'] as const;
const WITHDRAWAL_MESSAGES = {
  dropped: ["was dropped. The agent's tools can still read it.", 'Pin it to send it again.'],
  not_aggregated: ['is tracked with auto_aggregate = false.', 'Pin, attach or inject it.'],
  generated: ['is a generated file.', 'Select it by name, or set include_generated = true under [context].'],
} as const;

/** Returns the candidates for all files, in budget order. `skills` maps a path to the name of a skill of this run. */
export async function buildFileCandidates(
  matches: SelectorMatch[],
  skills: Map<string, string>,
  { selection, getBody: body }: Pick<CandidateInput, 'selection' | 'getBody'>,
): Promise<Candidate[]> {
  const matchesByPath = new Map<string, SelectorMatch[]>();
  await mapInBatches(matches, (batch) => {
    for (const match of batch) {
      const existing = matchesByPath.get(match.file.path);
      if (existing) existing.push(match);
      else matchesByPath.set(match.file.path, [match]);
    }
  });
  // If a file was injected several times, the last injection becomes the item.
  const injections = new Map(
    selection.injections.map((injection) => [injection.path, createInjectionCandidate(injection, body)]),
  );

  const addedPaths = new Set<string>();
  const candidates: Candidate[] = [];
  const addCandidate = (path: string, automatic: boolean): void => {
    const pathMatches = matchesByPath.get(path) ?? [];
    const isFirst = !addedPaths.has(path);
    addedPaths.add(path);
    if (isFirst) candidates.push(mergeMatches(path, pathMatches, injections.get(path), skills.get(path), automatic));
    else if (automatic && isWidenedByTracking(pathMatches) && !injections.has(path)) {
      candidates.push(mergeMatches(path, pathMatches, undefined, undefined, true));
    }
  };
  for (const reason of PRECEDENCE) {
    const paths =
      reason === 'injection'
        ? [...injections.keys()]
        : matches.filter((match) => match.reason === reason && !match.withdrawn).map(({ file }) => file.path);
    await mapInBatches(paths, (batch) => batch.forEach((path) => addCandidate(path, reason === 'tracked')));
  }
  const withdrawnPaths = matches.filter((match) => match.withdrawn).map(({ file }) => file.path);
  await mapInBatches(withdrawnPaths, (batch) =>
    batch.forEach((path) => addedPaths.has(path) || addCandidate(path, true)),
  );
  return candidates;
}

/** Returns `candidate` unchanged, or as an omission if its path or any alias is withheld. */
export function applyDenyList(
  candidate: Candidate,
  checkWithheld: (path: string) => Omission | null,
  scope: WorkspaceContext,
): Candidate {
  const { kind, id, path, aliases = [], source } = candidate;
  const name = kind === 'note' || kind === 'skill' || kind === 'map' ? path : id;
  if (name === undefined || (!source.ok && !candidate.fallback)) return candidate;
  const omission =
    aliases.reduce((found, alias) => found ?? checkWithheld(alias), checkWithheld(name)) ??
    ('links' in source && source.links !== 1 ? findHardLinkOmission(scope, source.path) : null);
  return omission ? { ...candidate, source: { ok: false, omission, path: name }, fallback: undefined } : candidate;
}

/** Merges the matches of one file into a candidate. The view of a tracked match counts only if `automatic` is true. */
function mergeMatches(
  path: string,
  matches: SelectorMatch[],
  injection: Candidate | undefined,
  skill: string | undefined,
  automatic: boolean,
): Candidate {
  const singleMatch = matches.length === 1 && !injection ? matches[0]! : null;
  // Fast path: nearly every file in a large selection has one plain match and needs none of the passes below.
  if (
    singleMatch &&
    !singleMatch.withdrawn &&
    singleMatch.name === path &&
    (singleMatch.reason === 'pin' || singleMatch.reason === 'tracked')
  ) {
    return {
      kind: 'file',
      id: path,
      reasons: [singleMatch.reason],
      source: singleMatch.file,
      viewRequest: singleMatch.viewRequest,
      automatic,
    };
  }
  const activeMatches = matches.filter(({ withdrawn }) => !withdrawn);
  if (activeMatches.length === 0) return injection ?? createWithdrawnCandidate(path, matches);

  // A file that is unusable as a rule, such as a symlink checked out as text, may still be pinned as a file.
  const usable = activeMatches.some(({ file }) => file.ok)
    ? activeMatches.filter(({ file }) => file.ok)
    : activeMatches;
  const reasons = collectReasons(usable, injection);
  const candidate: Candidate = {
    kind: 'file',
    id: path,
    reasons,
    source: usable[0]!.file,
    viewRequest: injection
      ? FULL_VIEW_REQUEST
      : mergeRequestedViews(usable.filter(({ reason }) => automatic || reason !== 'tracked')),
    automatic,
  };
  const aliases = usable.map(({ name }) => name).filter((name) => name !== path);
  if (aliases.length > 0) candidate.aliases = [...new Set(aliases)];
  if (injection) candidate.fallback = injection;

  if (skill !== undefined) return { ...candidate, kind: 'skill', id: skill, path, transient: true };
  if (reasons[0] === 'rule') {
    const wasDropped = matches.some(({ withdrawn }) => withdrawn === 'dropped');
    const also = findExternalRuleCopies(path, usable);
    return {
      ...candidate,
      kind: 'rule',
      also,
      remark: wasDropped ? 'Dropped as a file, but still a rule.' : undefined,
    };
  }
  const isOnlyAttached = reasons.length === 1 && reasons[0] === 'attachment';
  return isOnlyAttached ? { ...candidate, kind: 'attachment', transient: true } : candidate;
}

/**
 * Returns the copies of a rule outside its directory. A rule applies to its own directory tree, so the model must be
 * told about the others.
 */
function findExternalRuleCopies(path: string, matches: SelectorMatch[]): string[] | undefined {
  const directory = path.slice(0, path.lastIndexOf('/') + 1);
  const names = matches
    .filter(({ reason, name }) => reason === 'rule' && !name.startsWith(directory))
    .map(({ name }) => name);
  return names.length > 0 ? names : undefined;
}

function isWidenedByTracking(matches: SelectorMatch[]): boolean {
  const activeMatches = matches.filter(({ withdrawn }) => !withdrawn);
  return (
    mergeRequestedViews(activeMatches).whole !==
    mergeRequestedViews(activeMatches.filter(({ reason }) => reason !== 'tracked')).whole
  );
}

/**
 * Merges the requested views. `full` absorbs every other view. Ranges and symbols accumulate, and are kept in a
 * skeleton or outline.
 */
export function mergeViewRequests(requests: ViewRequest[]): ViewRequest {
  if (requests.length === 1) return requests[0]!;
  const whole = TIERS.find((tier) => requests.some((request) => request.whole === tier)) ?? null;
  if (whole === 'full') return FULL_VIEW_REQUEST;
  return {
    whole,
    ranges: requests.flatMap(({ ranges }) => ranges),
    symbols: [...new Set(requests.flatMap(({ symbols }) => symbols))],
  };
}

function mergeRequestedViews(matches: SelectorMatch[]): ViewRequest {
  return mergeViewRequests(matches.map(({ viewRequest }) => viewRequest));
}

function collectReasons(matches: SelectorMatch[], injection?: Candidate): SelectionReason[] {
  return PRECEDENCE.filter((kind) =>
    kind === 'injection' ? injection : matches.some(({ reason }) => reason === kind),
  );
}

function createWithdrawnCandidate(path: string, matches: SelectorMatch[]): Candidate {
  const code = WITHDRAWAL_CODES.find((candidate) => matches.some(({ withdrawn }) => withdrawn === candidate))!;
  const [cause, remedy] = WITHDRAWAL_MESSAGES[code];
  const omission = createOmittedResult(code, `${path} ${cause}`, remedy);
  const source = { ...omission, path, size: matches[0]?.file.size };
  return {
    kind: 'file',
    id: path,
    reasons: collectReasons(matches),
    source,
    viewRequest: mergeRequestedViews(matches),
    automatic: true,
  };
}

function createInjectionCandidate(injection: Injection, body: CandidateInput['getBody']): Candidate {
  const source = createInMemorySource(body(injection.sent_digest));
  return {
    kind: 'injection',
    id: injection.path,
    reasons: ['injection'],
    source,
    viewRequest: FULL_VIEW_REQUEST,
    injection,
  };
}
