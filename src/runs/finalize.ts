import type { Message, ToolCall } from '../contracts/messages.ts';
import { hasRunEnded, type Run, type RunStatus } from '../contracts/records.ts';
import type { Store } from '../store/store.ts';
import { reconcileEdits } from './changes/edit-chain.ts';

export type RunOutcome = { status: Exclude<RunStatus, 'queued' | 'running'>; error: Run['error'] };

export const CANCELLED_OUTCOME: RunOutcome = {
  status: 'cancelled',
  error: { kind: 'failed', code: 'cancelled', message: 'The run was cancelled.' },
};

export const INTERRUPTED_OUTCOME: RunOutcome = {
  status: 'interrupted',
  error: {
    kind: 'failed',
    code: 'interrupted',
    message: 'The process that owned this run stopped. Its output so far is kept.',
    remedy: 'Send another message, or retry the run.',
  },
};

/** Records the end of a run, and leaves its thread valid for the next request whatever the `outcome`. */
export function finalizeRun(store: Store, id: string, outcome: RunOutcome): Run {
  return store.db.transaction(() => {
    const run = store.runs.require(id);
    if (hasRunEnded(run)) return run;
    for (const call of findCallsWithoutResult(store.messages.listByRun(id))) {
      const text = `No result: the run was ${outcome.status === 'completed' ? 'over' : outcome.status} before this call ended.`;
      store.messages.append(run.thread, id, { role: 'tool', call: call.id, name: call.name, text, failed: true });
    }
    const text = store.events.getStreamedText(id);
    store.events.deleteDeltas(id);
    if (text.trim()) {
      const origin = { protocol: 'partial', model: run.model ?? run.runner };
      store.messages.append(run.thread, id, { role: 'assistant', parts: [{ type: 'text', text }], origin });
    }
    preserveLateSteering(store, run, outcome);
    for (const approval of store.approvals.listByRun(run.thread, id)) store.approvals.settle(approval.id, 'cancelled');
    const approvals = store.approvals
      .listByRun(run.thread, id)
      .map(({ id, kind, title, status }) => ({ id, kind, title, status }));
    return store.runs.update(id, ({ evidence }) => ({
      ...outcome,
      ended_at: store.now(),
      evidence: { ...evidence, approvals },
    }));
  });
}

/** Marks runs whose owner process has died as interrupted, in `thread` or in all threads. They are never replayed. */
export function interruptOrphanedRuns(store: Store, thread?: string): void {
  if (thread === undefined) store.approvals.expireOverdue();
  for (const run of store.runs.listUnfinished(thread)) {
    if (run.status !== 'running' || store.leases.isHeld(run.thread)) continue;
    store.db.transaction(() => {
      // The owner may have ended the run and released the lease since the first check.
      if (store.leases.isHeld(run.thread) || store.runs.require(run.id).status !== 'running') return;
      store.leases.acquire(run.thread, null);
      // It is unknown whether a request was in flight.
      store.runs.update(run.id, ({ usage }) => ({ usage: { ...usage, incomplete: true } }));
      finalizeRun(store, run.id, INTERRUPTED_OUTCOME);
      store.runs.updateEvidence(run.id, ({ changed_files: edits }) =>
        edits.length > 0 ? { changed_files: reconcileEdits(store.runs.getWaybill(run).workspace, edits) } : {},
      );
    });
  }
}

/** Ends a queued run immediately, or requests cancellation from the owner of a running one. */
export function cancelRun(store: Store, id: string): void {
  store.db.transaction(() => {
    const { status } = store.runs.require(id);
    if (status === 'queued') finalizeRun(store, id, CANCELLED_OUTCOME);
    else if (status === 'running') store.runs.requestCancel(id);
  });
}

function findCallsWithoutResult(messages: Message[]): ToolCall[] {
  const pendingCalls = new Map<string, ToolCall>();
  for (const message of messages) {
    if (message.state !== 'active') continue;
    if (message.role === 'tool') pendingCalls.delete(message.call);
    if (message.role !== 'assistant') continue;
    for (const part of message.parts) if (part.type === 'call') pendingCalls.set(part.id, part);
  }
  return [...pendingCalls.values()];
}

/**
 * Preserves steering messages that were accepted too late: they are enqueued as new runs if the run completed, and
 * otherwise appended to the thread.
 */
function preserveLateSteering(store: Store, run: Run, outcome: RunOutcome): void {
  for (const message of store.runs.takeSteering(run.id)) {
    if (outcome.status !== 'completed') {
      store.messages.append(run.thread, run.id, message);
      continue;
    }
    const { thread, kind, agent, runner, model, mode, limits, approvals } = run;
    const source: Run['source'] = message.source ? { type: 'relay', ...message.source, depth: 1 } : run.source;
    const nextRun = {
      thread,
      kind,
      agent,
      runner,
      model,
      mode,
      limits,
      approvals,
      source,
      prompt: message.text,
      created_at: store.now(),
    };
    store.runs.enqueue(
      nextRun,
      { ...store.runs.getAdmission(run), amnesia: false, retries: null },
      store.runs.getWaybill(run),
      null,
    );
  }
}
