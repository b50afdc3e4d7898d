import { formatPlural } from '../contracts/text/format.ts';
import type { DeliveryFacts, DeliveryPlan } from '../contracts/ledger.ts';
import { addUsage } from '../contracts/model.ts';
import type { Conversation, RunHost } from '../contracts/runner.ts';
import type { Payload } from '../contracts/waybill.ts';
import { refreshDrift } from '../context/compose/drift.ts';
import { EMPTY_LEDGER } from '../conversation/ledger/plan.ts';
import { decideApproval } from '../permissions/approvals.ts';
import type { ChangeJournal } from './change-journal.ts';
import { planThreadDelivery, applyDeliveryPlan, loadAdmittedPayload } from './delivery.ts';
import type { RunRecorder } from './recorder.ts';
import { createRequestLog } from './request-log.ts';
import type { RunContext } from './services.ts';
import { waitUntil } from '../util/wait.ts';

interface RunHostOptions {
  recorder: RunRecorder;
  context: RunContext;
  payload: Payload;
  journal: ChangeJournal;
  /** The `seq` of the run's prompt. */
  before: number;
  signal: AbortSignal;
}

export async function createRunHost(options: RunHostOptions): Promise<{ host: RunHost; close(): Promise<void> }> {
  const { recorder, context, payload, journal, signal } = options;
  const { store, run } = recorder;
  const conversation = createConversation(recorder);
  const approve: RunHost['approve'] = (request) => {
    const decision = decideApproval(recorder, context.user, request, signal);
    // A command with read access cannot change the workspace.
    return request.access === 'read' ? decision : journal.trackApprovedAction(request.kind, decision);
  };
  const notice: RunHost['notice'] = (problem) => recorder.notice(problem);
  const { close, ...tools } = await context.tools({ run, approve, notice, signal, conversation });
  const host: RunHost = {
    ...tools,
    run,
    scope: context.scope,
    payload,
    conversation,
    signal,
    approve,
    executeCommand: context.executeCommand,
    now: store.now,
    // The payload is loaded again because `deliverRules` may have extended it.
    deliver: (facts) => deliverPayload({ ...options, payload: loadAdmittedPayload(store, run) }, facts),
    deliverRules: async (path) =>
      (await import('./touched-rules.ts')).deliverTouchedRules(recorder, context.scope, path),
    emitDelta: (kind, text) => recorder.appendDelta(kind, text),
    discardDeltas: () => recorder.write(() => store.events.deleteDeltas(run.id)),
    requests: createRequestLog(recorder),
    async waitUntilTime(time, waitSignal) {
      await waitUntil(() => store.now() >= time, { source: store.events, signal: waitSignal });
    },
    notice,
    waitForSnapshot: () => journal.trackUntilClosed(),
    recordCommandChanges: () => journal.recordCommandChanges(),
    recordPendingEdit: (path, after) => journal.willEdit(path, after),
    recordUsage: (usage) =>
      recorder.write(() => {
        const total = store.runs.update(run.id, (old) => ({ usage: addUsage(old.usage, usage) })).usage;
        recorder.publish({ type: 'usage', usage: total });
        return total;
      }),
    takeSteeringMessages() {
      if (!store.runs.hasSteering(run.id)) return [];
      return recorder.write(() =>
        store.runs.takeSteering(run.id).map((message) => {
          conversation.append(message);
          return message.text;
        }),
      );
    },
  };
  return { host, close };
}

function createConversation(recorder: RunRecorder): Conversation {
  const { store, run } = recorder;
  const { state } = store.threads;
  return {
    getMessages: () => store.messages.listActive(run.thread),
    append: (content) =>
      recorder.write(() => {
        if (content.role === 'assistant') store.events.deleteDeltas(run.id);
        return store.messages.append(run.thread, run.id, content);
      }),
    compact: (seqs, text) =>
      recorder.write(() => {
        store.events.deleteDeltas(run.id);
        store.messages.deactivate(run.thread, seqs, 'compacted');
        store.messages.append(run.thread, run.id, { role: 'summary', text });
      }),
    getLedger: () => state.get(run.thread, 'ledger') ?? EMPTY_LEDGER,
    saveLedger: (ledger) => recorder.write(() => state.set(run.thread, 'ledger', ledger)),
    getBody: (digest) => store.bodies.get(run.thread, digest),
    storeBody: (text) => recorder.write(() => store.bodies.put(run.thread, text)),
    getState: () => state.get(run.thread, 'runner')?.state ?? null,
    saveState: (value) => recorder.write(() => state.set(run.thread, 'runner', { name: run.runner, state: value })),
    cache: {
      get: () => state.get(run.thread, 'cache') ?? null,
      set: (cache) =>
        recorder.write(() => {
          state.set(run.thread, 'cache', cache);
          recorder.publish({ type: 'cache' });
        }),
    },
  };
}

async function deliverPayload(
  { recorder, context, payload, before }: RunHostOptions,
  facts: DeliveryFacts,
): Promise<DeliveryPlan> {
  const { store, run } = recorder;
  const waybill = store.runs.getWaybill(run);
  const admitted = waybill.items.filter((item) => item.status !== 'omitted');
  const drifted = refreshDrift(context.scope.workspace, admitted, context.scope.personalDirectory).filter(
    (item) => item.drift !== 'same',
  );
  const changedPaths = drifted.map((item) => item.path ?? item.id);
  // An injection intentionally keeps its old text, so only the model is notified of its change.
  const reportedPaths = drifted.flatMap((item) => (item.kind === 'injection' ? [] : [item.path ?? item.id]));
  const plan = await planThreadDelivery(store, run.thread, {
    scope: context.scope,
    payload,
    facts,
    mode: run.mode,
    before,
    changed: changedPaths,
  });
  recorder.write(() => {
    for (const [digest, patch] of plan.patches) store.bodies.put(run.thread, patch, digest);
    store.threads.state.set(run.thread, 'ledger', plan.ledger);
    store.runs.setWaybill(run, applyDeliveryPlan(waybill, plan));
    if (plan.rebuild) recorder.updateEvidence(() => ({ rebuild: plan.rebuild }));
    recorder.publish({ type: 'delivered' });
    if (reportedPaths.length === 0) return;
    recorder.notice({
      code: 'changed_since_admission',
      message: `${formatPlural(reportedPaths.length, 'file')} changed on disk after this run was admitted, and the admitted text is sent: ${reportedPaths.slice(0, 10).join(', ')}`,
    });
  });
  return plan;
}
