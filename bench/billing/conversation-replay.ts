// Replays the sizes and times of one recorded conversation through the real app and the Anthropic provider.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { submitPrompt } from '../../src/app/admission/submit.ts';
import type { App } from '../../src/app/app.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { submitApprovalAnswer } from '../../src/app/threads/inbox.ts';
import { hasRunEnded, type Run } from '../../src/contracts/records.ts';
import { waitUntil } from '../../src/util/wait.ts';
import type { ReceivedRequest, ScriptedReply } from '../../test/support/model/server.ts';
import type { BilledUsage } from '../../test/support/model/types.ts';
import { BYTES_PER_TOKEN, createFillerText, openBillingFixture } from './cost-fixture.ts';

export type TraceStep = [idleSeconds: number, role: 'user' | 'tool', tokens: number, replyTokens: number];

export interface Scenario {
  /** Whether half of each reply is signed reasoning. */
  hasReasoning: boolean;
  hasIdleTime: boolean;
  /** Returns whether the model asks for a result that was just pruned. */
  shouldRecall?(): boolean;
}

export interface Replay {
  /** Every request that was billed, including refreshes and recalls. */
  usages: BilledUsage[];
  /** For each step of the trace, its idle time and the size that its request would have without pruning. */
  unpruned: { idleSeconds: number; tokens: number }[];
  preambleTokens: number;
}

const MODEL = 'claude-sonnet-5-5';
const ROUTE = `context_tokens = 1000000\n[routes.fake.prices.${MODEL}]\ninput = 1\noutput = 5\ncache_read = 0.1\ncache_write = 1.25\n`;
const MAX_RESULT_TOKENS = 12_500;
/** The approximate sizes of the frame around a `read` result and of the call itself. */
const FRAME_BYTES = 84;
const CALL_TOKENS = 6;
const LINE_BYTES = 100;
const MIN_RECALLED_BYTES = 400;
/** A tool that takes this long waits for an approval, during which the clock advances in ticks. */
const LONG_WAIT_SECONDS = 240;
const TICK_SECONDS = 5;

export async function replayConversation(steps: TraceStep[], scenario: Scenario): Promise<Replay> {
  let now = Date.UTC(2027, 0);
  let stepIndex = 0;
  let isRecalling = false;
  const replay: Replay = { usages: [], unpruned: [], preambleTokens: 0 };
  const originalResults: string[] = [];
  const prunedIndexes = new Set<number>();
  const recallQueue: number[] = [];
  const getIdleSeconds = (index: number): number => (scenario.hasIdleTime ? steps[index]![0] : 0);

  /** Returns the bytes that pruning has removed from `request`, and queues some newly pruned results for a recall. */
  const measurePruning = ({ effective }: ReceivedRequest): number => {
    const results = effective.filter(({ role }) => role === 'tool').map(({ text }) => text);
    originalResults.push(...results.slice(originalResults.length));
    for (const [index, text] of results.entries()) {
      if (text === originalResults[index] || prunedIndexes.has(index)) continue;
      prunedIndexes.add(index);
      if (originalResults[index]!.length > MIN_RECALLED_BYTES && scenario.shouldRecall?.()) recallQueue.push(index);
    }
    return results.reduce((sum, text, index) => sum + originalResults[index]!.length - text.length, 0);
  };

  let callCount = 0;
  const createCall = (name: string, input: object) => ({ id: `call_${callCount++}`, name, input });
  const createReply = (request: ReceivedRequest): ScriptedReply => {
    fixture.model.requests.length = 0;
    replay.usages.push(request.usage);
    if (request.refresh) return {};
    const tokens = request.usage.input_tokens + measurePruning(request) / BYTES_PER_TOKEN;
    if (!isRecalling) replay.unpruned.push({ idleSeconds: getIdleSeconds(stepIndex), tokens });
    replay.preambleTokens ||= (request.system + JSON.stringify(request.body.tools)).length / BYTES_PER_TOKEN;
    isRecalling = recallQueue.length > 0;
    if (isRecalling) return { calls: [createCall('recall', { id: `call_${recallQueue.shift()}` })] };

    const content = createReplyContent(steps[stepIndex]![3], scenario.hasReasoning);
    const next = steps[++stepIndex];
    if (next?.[1] !== 'tool') return content;
    const path = `${stepIndex}.txt`;
    writeFileSync(join(fixture.root, path), createResultText(stepIndex, next[2]));
    const isLongWait = getIdleSeconds(stepIndex) >= LONG_WAIT_SECONDS;
    if (!isLongWait) now += getIdleSeconds(stepIndex) * 1000;
    const waitCalls = isLongWait ? [createCall('write', { path: `${stepIndex}.done`, content: '' })] : [];
    return { ...content, calls: [...waitCalls, createCall('read', { path })] };
  };
  const fixture = await openBillingFixture(MODEL, ROUTE, { now: () => now, intercept: createReply });

  const { app } = fixture;
  try {
    for (let thread: string | undefined; stepIndex < steps.length;) {
      now += getIdleSeconds(stepIndex) * 1000;
      const prompt = createFillerText('Prompt.', steps[stepIndex]![2]);
      const draft = { thread, prompt, limits: { steps: 10_000 }, settings: { mode: 'ask' as const } };
      const run = await submitPrompt(app, resolveProjectLocation(app, fixture.root), draft);
      thread = run.thread;
      for (let approval; (approval = await waitForApproval(app, run));) {
        for (const end = now + getIdleSeconds(stepIndex) * 1000; now < end;) {
          now = Math.min(end, now + TICK_SECONDS * 1000);
          await waitForRefresh(app, run);
        }
        submitApprovalAnswer(app, approval.id, { decision: 'approve' });
      }
    }
  } finally {
    await fixture.close();
  }
  return replay;
}

/** Returns the next pending approval, or undefined when `run` has completed. */
async function waitForApproval({ store, events }: App, run: Run) {
  await waitUntil(() => store.approvals.listPending()[0] ?? hasRunEnded(store.runs.require(run.id)), {
    source: events,
  });
  const { error } = store.runs.require(run.id);
  if (error) throw new Error(error.message);
  return store.approvals.listPending()[0];
}

/** Lets `run` notice the time, and waits for the refresh that it may start. */
async function waitForRefresh({ store, events }: App, run: Run): Promise<void> {
  events.notifyWaiters();
  await nextTurn();
  await waitUntil(() => store.requests.listByThread(run.thread, 1)[0]?.usage, { source: events, timeoutMs: 60_000 });
}

function createReplyContent(replyTokens: number, hasReasoning: boolean): ScriptedReply {
  const tokens = Math.max(0, replyTokens - CALL_TOKENS);
  if (!hasReasoning) return { text: createFillerText('Reply.', tokens) };
  return { reasoning: createFillerText('Think.', tokens / 2), text: createFillerText('Reply.', tokens / 2) };
}

function createResultText(stepIndex: number, tokens: number): string {
  const bytes = Math.max(1, Math.min(tokens, MAX_RESULT_TOKENS) * BYTES_PER_TOKEN - FRAME_BYTES);
  const line = `${createFillerText(`Result ${stepIndex}.`, LINE_BYTES).slice(0, LINE_BYTES - 1)}\n`;
  return ''.padEnd(bytes, line);
}
