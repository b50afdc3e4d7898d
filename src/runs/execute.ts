import { createOperationError, convertErrorToProblem, createRefusalError, WaybillError } from '../contracts/errors.ts';
import { formatPlural } from '../contracts/text/format.ts';
import type { Message } from '../contracts/messages.ts';
import type { Run } from '../contracts/records.ts';
import type { Runner, WorkspaceContext } from '../contracts/runner.ts';
import { getItemPath, type Payload } from '../contracts/waybill.ts';
import type { Lease } from '../store/tables/leases.ts';
import { translateStoreError, type Store } from '../store/store.ts';
import { waitUntil } from '../util/wait.ts';
import { ChangeJournal } from './change-journal.ts';
import { recoverInterruptedChanges } from './changes/recovery.ts';
import { loadAdmittedPayload, createWithheldPredicate } from './delivery.ts';
import { CANCELLED_OUTCOME, finalizeRun, INTERRUPTED_OUTCOME, type RunOutcome } from './finalize.ts';
import { createRunHost } from './host.ts';
import { runWorktreeSetup } from './project-commands.ts';
import { RunRecorder } from './recorder.ts';
import type { RunnerPool } from './runner-pool.ts';
import type { RunContext, RunServices } from './services.ts';
import { verifyRun } from './verify.ts';

interface RunJob {
  lease: Lease;
  run: string;
  runners: RunnerPool;
  closing: AbortSignal;
}

/** Executes one queued run. Rejects only if the store cannot record its outcome. */
export async function executeRun(services: RunServices, job: RunJob): Promise<void> {
  const { store } = services;
  const run = store.leases.runFenced(job.lease, () =>
    store.runs.update(job.run, ({ status }) =>
      status === 'queued' ? { status: 'running', started_at: store.now() } : {},
    ),
  );
  if (run.status !== 'running') return;

  const recorder = new RunRecorder(store, job.lease, run);
  const watcher = watchRun(store, job, run);
  let outcome: RunOutcome = { status: 'completed', error: null };
  try {
    const context = await services.loadRunContext(run);
    await job.runners.use(run.thread, context.runner, async (runner) => {
      await job.runners.closeIdle(run.thread);
      await invokeRunner(recorder, context, runner, watcher.signal);
    });
  } catch (error) {
    outcome = watcher.outcome() ?? createFailedOutcome(translateStoreError(error, store.path) ?? error);
    if (outcome.error?.code === 'internal') services.onInternalError(error);
  } finally {
    watcher.stop();
  }
  if (store.leases.isCurrent(job.lease)) recorder.write(() => finalizeRun(store, run.id, outcome));
}

async function invokeRunner(
  recorder: RunRecorder,
  context: RunContext,
  runner: Runner,
  signal: AbortSignal,
): Promise<void> {
  const { store, run } = recorder;
  const payload = loadAdmittedPayload(store, run);
  assertNoWithheldFiles(context.scope, payload);
  await recoverInterruptedChanges(store, run.thread, async () => context.scope);
  await runWorktreeSetup(recorder, context, signal);
  const journal = new ChangeJournal(recorder, context.scope);
  const promptSeq = recorder.write(() => appendPrompt(store, run, runner));
  const { host, close } = await createRunHost({ recorder, context, payload, journal, before: promptSeq, signal });
  try {
    await (run.kind === 'compact' ? runner.compact(host) : runner.run(host));
    signal.throwIfAborted();
  } finally {
    await close();
    const ranTools = !runner.traits.reportsAllToolCalls || store.messages.listByRun(run.id).some(hasWorkspaceToolCall);
    await journal.close({ ranTools: ranTools || signal.aborted });
  }
  if (run.kind === 'prompt') await verifyRun(recorder, context, host, journal);
}

/** The thread tools cannot change files. Another runner may add a prefix to their names. */
function hasWorkspaceToolCall(message: Message): boolean {
  const isThreadTool = (name: string): boolean => /(?:^|waybill\W?_*)thread_[a-z]+$/.test(name);
  return message.role === 'assistant' && message.parts.some((part) => part.type === 'call' && !isThreadTool(part.name));
}

/** Throws if `payload` contains a withheld file. The secret rules may have changed while the run was queued. */
function assertNoWithheldFiles(scope: WorkspaceContext, payload: Payload): void {
  const isWithheld = createWithheldPredicate(scope);
  const paths = payload.blocks.flatMap((block) => getItemPath(block) ?? []).filter(isWithheld);
  if (paths.length === 0) return;
  throw createRefusalError(
    'never_send',
    `Nothing was sent: never_send changed after this run was admitted and now matches ${formatPlural(paths.length, 'file')} in it (${paths.slice(0, 5).join(', ')}).`,
    'Retry the run to send it without them.',
  );
}

/** Adds the run's prompt to the conversation, and returns its `seq`. */
function appendPrompt(store: Store, run: Run, runner: Runner): number {
  const { threads, messages } = store;
  if (threads.state.get(run.thread, 'runner')?.name !== run.runner) {
    threads.state.set(run.thread, 'runner', { name: run.runner, state: null });
    threads.update(run.thread, { source: runner.kind });
  }
  if (run.kind === 'compact') return messages.getNextSeq(run.thread);

  const { amnesia, retries } = store.runs.getAdmission(run);
  if (amnesia) messages.clearHistory(run.thread);
  const [last] = messages.listBefore(run.thread, Number.MAX_SAFE_INTEGER, 1, 'active');
  if (retries && last?.run === retries && last.role === 'user' && last.text === run.prompt) {
    messages.reassign(run.thread, last.seq, run.id);
    return last.seq;
  }
  const source = run.source.type === 'relay' ? { thread: run.source.thread ?? '', title: run.source.title } : undefined;
  return messages.append(run.thread, run.id, { role: 'user', text: run.prompt, source }).seq;
}

/** Aborts the run when it is cancelled from any process, exceeds `timeout_s`, or loses its lease. */
function watchRun(
  store: Store,
  job: RunJob,
  run: Run,
): { signal: AbortSignal; outcome(): RunOutcome | undefined; stop(): void } {
  const controller = new AbortController();
  const deadline = Date.now() + (run.limits.timeout_s ?? Infinity) * 1000;
  let outcome: RunOutcome | undefined;
  let watching = true;

  const findStopOutcome = (): RunOutcome | undefined => {
    if (store.runs.isCancelRequested(run.id)) return CANCELLED_OUTCOME;
    if (job.closing.aborted || !store.leases.isCurrent(job.lease)) return INTERRUPTED_OUTCOME;
    if (Date.now() < deadline) return undefined;
    return createFailedOutcome(
      createOperationError(
        'timeout',
        `The run was stopped at its time limit of ${run.limits.timeout_s} s.`,
        'Raise --timeout.',
      ),
    );
  };
  void waitUntil(() => !watching || (outcome = findStopOutcome()), { source: store.events })
    .catch((error: unknown) => (outcome = createFailedOutcome(error)))
    .then(() => outcome?.error && controller.abort(new WaybillError(outcome.error.kind, outcome.error)));
  return { signal: controller.signal, outcome: () => outcome, stop: () => (watching = false) };
}

function createFailedOutcome(error: unknown): RunOutcome {
  return {
    status: 'failed',
    error: { ...convertErrorToProblem(error), kind: error instanceof WaybillError ? error.kind : 'failed' },
  };
}
