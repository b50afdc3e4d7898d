// Simulated billing of recorded agent conversations. Arguments: the trace file, and N to replay only every Nth.
import { readFileSync } from 'node:fs';
import { type Replay, replayConversation, type Scenario, type TraceStep } from './conversation-replay.ts';
import { computeInputBill, sumValues } from './cost-fixture.ts';
import { printTableHeader } from '../measure.ts';

/** The system prompt and tools of the agent that recorded the traces. */
const RECORDED_PREAMBLE_TOKENS = 14_700;
const CACHE_TTL_SECONDS = 300;
const SHORT_CONVERSATION_REQUESTS = 40;
const SHORT_CONVERSATION_TOLERANCE = 1.02;

export async function runSuite([path, stride = '1']: string[]): Promise<void> {
  if (path === undefined) return console.log('Skipped: it needs a trace file. See docs/pruning.md.');
  const conversations: TraceStep[][] = JSON.parse(readFileSync(path, 'utf8'))
    .conversations.filter((_: unknown, index: number) => index % Number(stride) === 0)
    .map(({ steps }: { steps: TraceStep[] }) => steps);
  console.log(`Simulated billing of ${conversations.length} conversations, ${conversations.flat().length} requests.\n`);
  const printRow = printTableHeader(
    'Signed reasoning',
    'Scenario',
    "Append-only / Waybill's bill",
    "As recorded / Waybill's bill",
    `Under ${SHORT_CONVERSATION_REQUESTS} requests: Waybill / append-only`,
    'Of those, over 1.02 (worst)',
  );

  const replayAll = async (scenario: Scenario): Promise<Replay[]> => {
    const replays: Replay[] = [];
    for (const steps of conversations) replays.push(await replayConversation(steps, scenario));
    return replays;
  };
  for (const hasReasoning of [false, true]) {
    const label = hasReasoning ? 'yes' : 'no';
    const recorded = await replayAll({ hasReasoning, hasIdleTime: true });
    printRow(label, 'Recorded times', ...compareBills(recorded, recorded));
    const continuous = await replayAll({ hasReasoning, hasIdleTime: false });
    printRow(label, 'No idle time', ...compareBills(continuous, continuous));
    let prunedCount = 0;
    const recalling = await replayAll({
      hasReasoning,
      hasIdleTime: true,
      shouldRecall: () => ++prunedCount % 10 === 0,
    });
    printRow(label, 'Every tenth pruned result recalled', ...compareBills(recalling, recorded));
  }
}

/** Compares the bills of `replays` with the append-only bills for the messages of `baselines`. */
function compareBills(replays: Replay[], baselines: Replay[]): string[] {
  const bills = replays.map(({ usages }, index) => ({
    waybill: sumValues(usages.map(computeInputBill)),
    appendOnly: computeAppendOnlyBill(baselines[index]!, 0),
    recorded: computeAppendOnlyBill(baselines[index]!, RECORDED_PREAMBLE_TOKENS - baselines[index]!.preambleTokens),
    isShort: baselines[index]!.unpruned.length < SHORT_CONVERSATION_REQUESTS,
  }));
  type Key = 'waybill' | 'appendOnly' | 'recorded';
  const formatRatio = (group: typeof bills, numerator: Key, denominator: Key): string =>
    (sumValues(group.map((bill) => bill[numerator])) / sumValues(group.map((bill) => bill[denominator]))).toFixed(3);
  const short = bills.filter(({ isShort }) => isShort);
  const shortRatios = short.map(({ waybill, appendOnly }) => waybill / appendOnly);
  return [
    formatRatio(bills, 'appendOnly', 'waybill'),
    formatRatio(bills, 'recorded', 'waybill'),
    formatRatio(short, 'waybill', 'appendOnly'),
    `${shortRatios.filter((ratio) => ratio > SHORT_CONVERSATION_TOLERANCE).length} of ${short.length} (${Math.max(...shortRatios).toFixed(3)})`,
  ];
}

/** Each request reads the whole previous one from the cache, unless that has expired, and writes the rest. */
function computeAppendOnlyBill({ unpruned }: Replay, extraTokens: number): number {
  return sumValues(
    unpruned.map(({ idleSeconds, tokens }, index) => {
      const read = index > 0 && idleSeconds < CACHE_TTL_SECONDS ? unpruned[index - 1]!.tokens + extraTokens : 0;
      const total = tokens + extraTokens;
      return computeInputBill({ input_tokens: total, cache_read_tokens: read, cache_write_tokens: total - read });
    }),
  );
}
