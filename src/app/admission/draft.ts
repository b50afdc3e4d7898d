import { loadUserSettings } from '../../config/user.ts';
import type { PromptDraft } from '../../contracts/admission.ts';
import { formatBytes, formatCount, formatPlural } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Thread } from '../../contracts/records.ts';
import type { Runner, RunnerQuery, WorkspaceContext, RunnerCapabilities } from '../../contracts/runner.ts';
import type { Note, SelectionDirective } from '../../contracts/selection.ts';
import type { Blocker, ComposedContext, Waybill } from '../../contracts/waybill.ts';
import { composeDraftContext, type FitReport } from '../context/pins/fit.ts';
import type { RunnerSpec } from '../../runs/services.ts';
import type { App } from '../app.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';
import { type ProjectLocation, getThreadLocation, loadWorkspaceContext } from '../project/location.ts';
import { getSandboxRemarks } from '../project/sandbox.ts';
import { prepareManagedServer, createRunnerSpec } from '../wiring/runners.ts';
import { buildSelection } from '../context/selection.ts';
import { getEffortRemarks, getEffortStatus } from './effort.ts';
import { findDraftContext, type FoundContext } from '../search/draft-context.ts';
import { resolveRunConfig, type RunConfig } from './run-config.ts';

/** An existing thread, or the fields that a new thread would have. */
export type TargetThread = Pick<Thread, 'id' | 'home' | 'worktree' | 'settings'>;

export interface ComposeOptions {
  /** Whether the runner may start its program, or query its server, to detect its capabilities. */
  probe?: boolean;
  /** Set for a compaction, which a history that exceeds the model's window does not block. */
  isCompaction?: boolean;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

export interface ComposedDraft extends ComposedContext {
  scope: WorkspaceContext;
  setup: RunConfig;
  /** Null when there is no runner. */
  support: RunnerCapabilities | null;
  traits: Runner['traits'] | null;
  /** Calls `callback` with the selected runner. Resolves to null if there is none. */
  queryRunner<T>(callback: (runner: Runner, query: RunnerQuery) => Promise<T>): Promise<T | null>;
  map: FoundContext['map'];
  /** Set if the draft requested a fit. */
  fit: FitReport | null;
  addedNotes: Note[];
  /** The pins that the draft adds to its thread. */
  added: SelectionDirective[];
}

/** Composes the waybill and payload of `draft`. Both preview and admission use it. */
export async function composeDraft(
  app: App,
  location: ProjectLocation,
  target: TargetThread,
  draft: PromptDraft,
  options: ComposeOptions,
): Promise<ComposedDraft> {
  const { probe = false, signal, onProgress } = options;
  const targetLocation = getThreadLocation(location, target);
  const [user, scope] = await Promise.all([loadUserSettings(app.env), loadWorkspaceContext(app, targetLocation)]);
  const choices = { thread: target.settings, draft: draft.settings ?? {}, limits: draft.limits ?? {} };
  const runConfig = await resolveRunConfig(app, { location, user, project: scope.settings, probe, ...choices });
  const { selection, added, addedNotes } = await buildSelection(
    app,
    { origin: location, target: targetLocation },
    draft,
    runConfig.agent,
  );

  const spec: RunnerSpec | null =
    runConfig.runner === null ? null : createRunnerSpec(app.env, user, runConfig.runner, runConfig.model);
  const storedRunner = app.store.threads.state.get(target.id, 'runner');
  const query: RunnerQuery = {
    env: { [THREAD_ENV_VAR]: target.id },
    scope,
    mode: runConfig.mode,
    effort: runConfig.effort,
    probe,
    state: storedRunner?.name === runConfig.runner ? storedRunner.state : null,
  };
  const queryRunner: ComposedDraft['queryRunner'] = async (callback) =>
    spec && app.queue.runners.use(target.id, spec, (runner) => callback(runner, query));
  const serverBlockers = await prepareManagedServer(app, user, runConfig, probe);
  const capabilities = await queryRunner((runner) => runner.getCapabilities(query));

  const traits = await queryRunner(async (runner) => runner.traits);
  const addsInstructions = !traits?.loadsInstructions;
  const windowTokens = Math.floor((capabilities?.window ?? Infinity) * LIMITS.contextWindowFraction);
  const budgetTokens = Math.min(runConfig.budget, windowTokens);
  const found = await findDraftContext(app, draft, { scope, selection, budgetTokens, willRun: probe, signal });
  selection.choices.push(...found.pins);
  added.push(...found.pins);
  const { waybill, payload, fit } = await composeDraftContext(app, draft, {
    scope,
    map: found.map?.text,
    selection,
    mode: runConfig.mode,
    tier: runConfig.tier,
    limit: {
      tokens: budgetTokens,
      bytes: Math.min(LIMITS.contextBytes, capabilities?.transport_bytes ?? Infinity),
    },
    images: capabilities?.images ?? true,
    background: app.resident,
    automatic: { tracked: true, rules: addsInstructions, skillList: addsInstructions },
    getBody: (digest) => app.store.bodies.get(target.id, digest),
    signal,
    onProgress,
  });
  // When the context window limits the budget, the usual remedy of raising the budget does not help.
  const windowLimitRemarks =
    windowTokens < runConfig.budget && waybill.items.some(({ omission }) => omission?.code === 'over_budget')
      ? [
          `The budget is ${LIMITS.contextWindowFraction * 100}% of the model's window of ${formatCount(capabilities?.window ?? 0)} tokens, so only a larger window raises it.`,
        ]
      : [];
  const blockers = [
    ...runConfig.blockers,
    ...serverBlockers,
    ...(capabilities?.blockers ?? []),
    ...getPromptBlockers(draft.prompt),
    ...waybill.blockers.map((blocker) => ({ ...blocker, remedy: [blocker.remedy, ...windowLimitRemarks].join(' ') })),
  ];
  if (capabilities && blockers.length === 0) {
    const request = { prompt: draft.prompt, limits: runConfig.limits, contextTokens: waybill.budget.used_tokens };
    blockers.push(...((await queryRunner(async (runner) => runner.findPromptBlockers?.(request, capabilities))) ?? []));
    const ledger = app.store.threads.state.get(target.id, 'ledger');
    if (ledger && blockers.length === 0 && !options.isCompaction && runConfig.agent?.history !== 'none') {
      const history = { ledger, messages: app.store.messages.listActive(target.id) };
      const blocker = await queryRunner(async (runner, query) => runner.findHistoryBlocker?.(request, history, query));
      if (blocker) blockers.push(blocker);
    }
  }
  const effort = getEffortStatus(runConfig.effort, capabilities);
  const remarks = [
    ...waybill.remarks,
    ...found.remarks,
    ...(waybill.blockers.length === 0 ? windowLimitRemarks : []),
    ...runConfig.remarks,
    ...getEffortRemarks(runConfig.effort, effort),
    ...(capabilities?.remarks ?? []),
    ...(traits?.usesSandbox ? await getSandboxRemarks(app, user, scope) : []),
    ...(target.worktree || target.home === location.workspace.root
      ? []
      : [`This thread reads and edits ${target.home}, not the checkout that you are in.`]),
    ...(await buildWorktreeRemarks(target, waybill)),
  ];
  return {
    waybill: { ...waybill, effort, blockers, remarks },
    payload,
    scope,
    setup: runConfig,
    support: capabilities,
    traits,
    fit,
    addedNotes,
    queryRunner,
    map: found.map,
    added: added.concat(fit?.choices ?? []),
  };
}

function getPromptBlockers(prompt: string): Blocker[] {
  const bytes = Buffer.byteLength(prompt);
  if (bytes <= LIMITS.promptBytes) return [];
  const message = `The message is ${formatBytes(bytes)}, over the limit of ${formatBytes(LIMITS.promptBytes)}.`;
  return [{ code: 'too_large', message, remedy: 'Save it as a file, and pin the lines that matter.' }];
}

/**
 * Returns a remark that lists the pinned files with uncommitted changes, which a worktree lacks because it starts at
 * HEAD.
 */
async function buildWorktreeRemarks(target: TargetThread, waybill: Waybill): Promise<string[]> {
  if (!target.worktree) return [];
  const [{ filterUncommittedPaths }, { refreshDrift }] = await Promise.all([
    import('../../workspace/git/worktrees/worktrees.ts'),
    import('../../context/compose/drift.ts'),
  ]);
  const pinned = waybill.items.filter((item) => item.kind === 'file' && item.reasons.includes('pin'));
  const dirty = new Set(
    await filterUncommittedPaths(
      target.home,
      pinned.map((item) => item.id),
    ),
  );
  const outdatedPaths = refreshDrift(
    { ...waybill.workspace, root: target.home },
    pinned.filter((item) => dirty.has(item.id)),
  )
    .filter((item) => item.drift !== 'same' || item.source_digest === null)
    .map((item) => item.id);
  if (outdatedPaths.length === 0) return [];
  return [
    `The worktree lacks your uncommitted changes to ${formatPlural(outdatedPaths.length, 'pinned file')}: ${outdatedPaths.slice(0, 20).join(', ')}`,
  ];
}
