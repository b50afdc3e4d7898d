import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { removeMessages } from '../../src/app/threads/history.ts';
import { createThread } from '../../src/app/threads/threads.ts';
import type { Waybill } from '../../src/contracts/waybill.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { compactThread, createToolCall } from '../agent/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { generateLines, parseFrames } from '../support/frames.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import type { ReceivedRequest, ScriptedReply } from '../support/model/server.ts';
import { CLAUDE, createFiles, getEffectiveResults, getFileName, loadShownWaybill } from './support.ts';

const FILE_COUNT = 14;
const FILES = createFiles(FILE_COUNT, 60);
const RUNS = Number(process.env.WAYBILL_TEST_RUNS ?? 1);

const file = fc.nat(FILE_COUNT - 1);
const line = fc.integer({ min: 1, max: 50 });
const callArbitrary = fc.oneof(
  { weight: 5, arbitrary: fc.record({ type: fc.constant('read'), file }) },
  { weight: 4, arbitrary: fc.record({ type: fc.constantFrom('page', 'search', 'edit'), file, line }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constant('recall'), index: fc.nat() }) },
);
const eventArbitrary = fc.oneof(
  { weight: 5, arbitrary: fc.record({ type: fc.constantFrom('idle', 'idle', 'restart') }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constantFrom('edit', 'edit', 'pin'), file }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constant('remove'), index: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('compact') }) },
);
const turnArbitrary = fc.record({
  events: fc.array(eventArbitrary, { minLength: 1, maxLength: 2 }),
  steps: fc.array(fc.array(callArbitrary, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 4 }),
});
type CallSpec = typeof callArbitrary extends fc.Arbitrary<infer Value> ? Value : never;

const isFileCopy = (text: string): boolean => text.includes('<file-');
const isPlaceholder = (text: string): boolean => text.startsWith('[Waybill] Pruned') || /^\[.*clear/i.test(text);

test.each([
  ['anthropic', CLAUDE, RUNS * 3],
  ['anthropic', 'test-model', RUNS],
  ['openai-responses', MODELS['openai-responses'], RUNS],
  ['ollama', MODELS.ollama, RUNS],
] as const)(
  'on %s/%s, the waybill of each request agrees with what was received',
  async (protocol, modelName, numRuns) => {
    let now = 1_800_000_000_000;
    const testApp = await createTestApp({ protocol, modelName, route: 'context_tokens = 1000000', now: () => now });
    const { model, repo } = testApp;
    const seen = { pruned: 0, recalled: 0 };

    const scenario = fc.asyncProperty(fc.array(turnArbitrary, { minLength: 6, maxLength: 6 }), async (turns) => {
      repo.write(FILES);
      const thread = createThread(testApp.app, testApp.location).id;
      /** Every version of each file, by digest. */
      const versions = new Map<string, string>();
      /** The text of each result as the model first received it, by `seq`. */
      const originals = new Map<number, string>();
      const targets = new Map<number, number[]>();

      for (const [number, { events, steps }] of turns.entries()) {
        for (const event of events) {
          const { app, location } = testApp;
          const active = app.store.messages.listActive(thread);
          if (event.type === 'idle') now += 2 * 60 * 60_000;
          else if (event.type === 'restart') await testApp.restart();
          else if (event.type === 'pin') await addPins(app, { location, thread }, [getFileName(event.file)]);
          else if (event.type === 'edit')
            repo.write({
              [getFileName(event.file)]: repo.read(getFileName(event.file)) + generateLines(`turn${number}`, 2),
            });
          else if (event.type === 'remove' && active.length > 0)
            removeMessages(app, location, thread, [String(active[event.index % active.length]!.seq)]);
          else if (event.type === 'compact' && active.some(({ role }) => role === 'user'))
            expect((await compactThread(testApp, thread, '.')).error).toBeNull();
        }

        model.requests.length = 0;
        const createReply = (specs: CallSpec[]) => (): ScriptedReply => {
          for (const path of Object.keys(FILES)) versions.set(computeDigest(repo.read(path)), repo.read(path));
          // An edit comes last, so that each version which a read returns is recorded above.
          const ordered = specs.toSorted((a, b) => Number(a.type === 'edit') - Number(b.type === 'edit'));
          return { reasoning: 'Next.', calls: ordered.map((spec) => createCall(testApp, thread, spec)) };
        };
        model.reply(...steps.map(createReply), { reasoning: 'Done.', text: 'Done.' });
        const run = await testApp.send(`Turn ${number}.`, { thread, settings: { mode: 'edit' } });
        expect(run.error).toBeNull();
        // A run recovers from a rejected signature without any sign, so check that no request was rejected.
        expect(model.requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);

        for (const [index, request] of model.requests.entries()) {
          const waybill = await loadShownWaybill(testApp, run, index + 1);
          const texts = assertResultsAgree(waybill, request, originals);
          assertReadsAgree(waybill, texts, versions);
          assertSizeAgrees(waybill, request);
          assertNothingPointsToPruned(waybill, request, texts, targets);
          seen.pruned += waybill.results!.filter(({ pruned }) => pruned).length;
          seen.recalled += assertRecallsAreExact(waybill, texts, originals);
        }
      }
    });
    await fc.assert(scenario, { numRuns, endOnFailure: true });
    if (numRuns > RUNS) expect(Math.min(seen.pruned, seen.recalled)).toBeGreaterThan(0);
  },
);

function createCall({ app }: TestApp, thread: string, spec: CallSpec) {
  if (spec.type === 'recall') {
    const { pruned = [], cleared = [] } = app.store.threads.state.get(thread, 'ledger')!;
    const seqs = [...pruned, ...cleared];
    return createToolCall('recall', { id: seqs[spec.index % seqs.length] });
  }
  const path = getFileName(spec.file);
  if (spec.type === 'read') return createToolCall('read', { path });
  if (spec.type === 'page') return createToolCall('read', { path, offset: spec.line, limit: 20 });
  if (spec.type === 'search') return createToolCall('search', { pattern: `_${spec.line} =` });
  const name = `f${spec.file}_${spec.line} =`;
  return createToolCall('edit', { path, old: name, new: `${name} 0 +` });
}

/** Checks that `results` lists the received results in order, and returns the received text of each by `seq`. */
function assertResultsAgree({ results }: Waybill, request: ReceivedRequest, originals: Map<number, string>) {
  const sentTexts = request.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
  const isListed = (_: string, index: number): boolean =>
    !/^\[Waybill\] (This result was removed|The text of)/.test(sentTexts[index]!);
  const received = getEffectiveResults(request).filter(isListed);
  expect(results!.map(({ pruned }) => pruned)).toEqual(received.map(isPlaceholder));
  for (const [index, { message, pruned }] of results!.entries()) {
    if (!pruned) expect(received[index]).toBe(originals.getOrInsert(message, received[index]!));
  }
  return new Map(results!.map(({ message }, index) => [message, received[index]!]));
}

/** Each received line of a file is listed in `reads`, with the digest of the version that it was taken from. */
function assertReadsAgree({ reads }: Waybill, texts: Map<number, string>, versions: Map<string, string>): void {
  for (const [seq, text] of texts) {
    const listed = reads!.filter(({ message }) => message === seq);
    if (isPlaceholder(text)) {
      expect(listed.filter(({ pruned }) => !pruned)).toEqual([]);
    } else if (text.includes('differs from its last copy')) {
      const [read] = listed;
      for (const { body } of parseFrames(text)) expect(versions.get(read!.source_digest!)).toContain(body);
    } else if (text.includes('the file has "')) {
      expect(listed).toHaveLength(1);
    } else {
      const getLines = ({ source_digest, lines }: (typeof listed)[number]): string[] =>
        lines.flatMap(([first, last]) =>
          versions
            .get(source_digest!)!
            .split('\n')
            .slice(first - 1, last),
        );
      expect(listed.flatMap(getLines)).toEqual(text.match(/export const .*/g) ?? []);
    }
  }
}

function assertSizeAgrees({ request: size, budget }: Waybill, request: ReceivedRequest): void {
  const { system_tokens, tools_tokens, context_tokens, history_tokens, total_tokens, reported_tokens } = size!;
  expect(system_tokens + tools_tokens + context_tokens + history_tokens).toBe(total_tokens);
  expect(system_tokens).toBe(Math.ceil(Buffer.byteLength(request.system) / 4));
  expect(reported_tokens).toBe(request.usage.input_tokens);
  // The fake provider counts no envelope, for which Waybill adds 20 tokens to each message.
  const envelopeTokens = 20 * request.messages.length;
  // It also counts four bytes as a token, while Waybill counts the payload with a tokenizer.
  const tokenizerDifference = budget.used_tokens - budget.used_bytes / 4;
  const difference = total_tokens - envelopeTokens - tokenizerDifference - request.usage.input_tokens;
  expect(Math.abs(difference)).toBeLessThan(0.1 * request.usage.input_tokens);
}

/**
 * A patch must follow a body. A reference or a list of changed lines may point to any copy of its file that the model
 * had when it was first received, so none of those in `targets` may be pruned while it stays.
 */
function assertNothingPointsToPruned(
  { reads }: Waybill,
  request: ReceivedRequest,
  texts: Map<number, string>,
  targets: Map<number, number[]>,
): void {
  const frames = parseFrames(request.effective.map(({ text }) => text).join('\n'));
  for (const [index, { path, isPatch }] of frames.entries()) {
    if (isPatch) expect(frames.slice(0, index).some((frame) => frame.path === path && !frame.isPatch)).toBe(true);
  }
  for (const [seq, text] of texts) {
    const path = /^(?:The conversation above holds lines \S+ of )?"(.+?)"(?:, and they| differs)/.exec(text)?.[1];
    if (path === undefined) continue;
    const copies = reads!.filter(
      (read) => read.path === path && read.message < seq && isFileCopy(texts.get(read.message)!),
    );
    if (!targets.has(seq)) {
      targets.set(
        seq,
        copies.map(({ message }) => message),
      );
      expect(frames.map((frame) => frame.path)).toContain(path);
    }
    expect(targets.get(seq)!.filter((target) => isPlaceholder(texts.get(target) ?? ''))).toEqual([]);
  }
}

/** Returns how many recalled results `waybill` has, after checking that each equals its original. */
function assertRecallsAreExact(
  { results }: Waybill,
  texts: Map<number, string>,
  originals: Map<number, string>,
): number {
  const recalls = results!.filter(({ tool, subject, pruned }) => tool === 'recall' && subject !== '' && !pruned);
  for (const { message, subject } of recalls) {
    const original = originals.get(JSON.parse(subject).id)!;
    const isDependent = /^The conversation above|differs from its last copy/.test(original);
    if (isDependent) expect(texts.get(message)).toContain('Read the file again');
    else expect(texts.get(message)).toBe(original);
  }
  return recalls.length;
}
