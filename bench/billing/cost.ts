// Simulated billing: edit traces go through the real app, composer and Anthropic provider to a fake server that
// simulates cache billing.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { submitPrompt } from '../../src/app/admission/submit.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { createFrame } from '../../src/context/compose/render.ts';
import { waitForRun } from '../../src/runs/follow.ts';
import { computeDigest } from '../../src/util/digest.ts';
import type { ReceivedRequest, ScriptedReply } from '../../test/support/model/server.ts';
import type { BilledUsage, WireJson } from '../../test/support/model/types.ts';
import { computeInputBill, createFillerText, openBillingFixture, sumValues } from './cost-fixture.ts';
import { type RequestBlock, LAYOUTS, createBiller, type Turn } from './cost-layouts.ts';
import { LINE_BYTES, loadEditTraces, createTextGenerator, type EditTrace } from './cost-traces.ts';
import { printTableHeader } from '../measure.ts';

const WAYBILL = 'Waybill';
const PROMPT_TOKENS = 150;
const SCENARIOS = [
  { requests: 4, replyTokens: 2000 },
  { requests: 1, replyTokens: 700 },
];

type Scenario = (typeof SCENARIOS)[number];
/** The billed usage of each request, by layout name. */
type Bills = Record<string, BilledUsage[]>;

export async function runSuite(): Promise<void> {
  console.log('Simulated billing, in input tokens at the plain price. Totals over all series.\n');
  const printRow = printTableHeader(
    'Requests a turn',
    'Layout',
    'Input bill',
    'Against Waybill',
    'Last requests',
    'Against Waybill',
  );
  for (const scenario of SCENARIOS) {
    const replays: Bills[] = [];
    for (const trace of loadEditTraces()) replays.push(await replayTrace(trace, scenario));

    const getTotalCost = (name: string): number =>
      sumValues(replays.flatMap((bills) => bills[name]!.map(computeInputBill)));
    const getLastRequestTokens = (name: string): number =>
      sumValues(replays.map((bills) => bills[name]!.at(-1)!.input_tokens));
    for (const name of [WAYBILL, ...Object.keys(LAYOUTS)]) {
      const cells = [getTotalCost, getLastRequestTokens].flatMap((getMetric) => [
        Math.round(getMetric(name)).toLocaleString('en'),
        `${(getMetric(name) / getMetric(WAYBILL)).toFixed(2)}x`,
      ]);
      printRow(String(scenario.requests), name, ...cells);
    }
  }
}

async function replayTrace(trace: EditTrace, scenario: Scenario): Promise<Bills> {
  let now = Date.UTC(2027, 0);
  const { app, model, root, close: closeFixture } = await openBillingFixture('model', '', { now: () => now });

  const generator = createTextGenerator();
  const texts = trace.file_bytes.map((bytes) => generator.generateLines(Math.max(1, Math.round(bytes / LINE_BYTES))));
  const files = new Map<string, string>();
  const saveFile = (index: number): string => {
    const [id, text] = [`file-${String(index).padStart(2, '0')}.ts`, texts[index]!.join('')];
    writeFileSync(join(root, id), text);
    const { open, close } = createFrame({
      kind: 'file',
      id,
      role: 'data',
      view: 'full',
      lines: [],
      digest: computeDigest(text),
    });
    files.set(id, open + text + close);
    return id;
  };
  const pins = texts.map((_, index) => saveFile(index));

  const baselines = Object.entries(LAYOUTS).map(([name, layout]) => ({ name, layout, bill: createBiller() }));
  const bills: Bills = Object.fromEntries([WAYBILL, ...Object.keys(LAYOUTS)].map((name) => [name, []]));
  const turns: Turn[] = [];
  let thread: string | undefined;
  try {
    for (const [number, { idle_s, edits }] of trace.turns.entries()) {
      now += idle_s * 1000;
      for (const edit of edits) generator.applyEdit(texts[edit.file]!, edit);
      const edited = [...new Set(edits.map((edit) => edit.file))].map(saveFile);
      turns.push({ files: new Map(files), edited, entries: [] });

      model.reply(...buildReplies(scenario, number));
      const prompt = createFillerText(`Prompt ${number}.`, PROMPT_TOKENS);
      const draft = { thread, prompt, pins: thread ? [] : pins, settings: { budget: 1_000_000 } };
      const endedRun = await waitForRun(app, (await submitPrompt(app, resolveProjectLocation(app, root), draft)).id);
      if (endedRun.error) throw new Error(endedRun.error.message);
      thread = endedRun.thread;

      for (const request of model.requests.splice(0)) {
        bills[WAYBILL]!.push(request.usage);
        extractConversation(request, turns);
        for (const { name, layout, bill } of baselines) bills[name]!.push(bill(request, layout(turns), now));
      }
    }
  } finally {
    await closeFixture();
  }
  return bills;
}

/** Builds the model's replies for one turn. Every reply but the last makes one small tool call. */
function buildReplies({ requests, replyTokens }: Scenario, turn: number): ScriptedReply[] {
  return Array.from({ length: requests }, (_, step) => ({
    text: createFillerText(`Reply ${turn}.${step}.`, replyTokens / requests),
    calls: step < requests - 1 ? [{ id: `call_${turn}_${step}`, name: 'list', input: { path: 'file-00.ts' } }] : [],
  }));
}

/**
 * Copies into `turns` the prompts, replies and tool results that Waybill sent, without its files, patches and notices,
 * for the baselines to use.
 */
function extractConversation({ body }: ReceivedRequest, turns: Turn[]): void {
  let turn = -1;
  for (const previousTurn of turns) previousTurn.entries = [];
  for (const { role, content } of body.messages as { role: RequestBlock['role']; content: WireJson[] }[]) {
    for (const block of content) {
      if (block.text?.startsWith('Prompt ')) turn++;
      else if (role === 'user' && block.type === 'text') continue;
      turns[turn]!.entries.push({ role, block: { ...block, cache_control: undefined } });
    }
  }
}
