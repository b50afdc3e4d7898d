import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { clearThreadHistory, injectFiles, removeMessages, undoThreadRun } from '../../src/app/threads/history.ts';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { listPins, addPins } from '../../src/app/context/pins/pins.ts';
import { createThread, forkThread } from '../../src/app/threads/threads.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { createTestApp } from '../support/app.ts';
import { parseFileBodies, generateLines } from '../support/frames.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { createToolCall, compactThread, getLastRequest } from './support.ts';

// Two files are large enough to be patched. One uses CRLF, and one has no final newline.
const FILES = {
  'big.txt': generateLines('big', 900),
  'crlf.txt': generateLines('crlf', 800).replaceAll('\n', '\r\n'),
  'open.txt': generateLines('open', 40).trimEnd(),
  'tiny.txt': 'tiny\n',
};
const pathArbitrary = fc.constantFrom(...Object.keys(FILES));
const optionalPathArbitrary = fc.option(pathArbitrary, { nil: undefined, freq: 2 });
const eventArbitrary = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      type: fc.constant('edit'),
      path: pathArbitrary,
      at: fc.nat(1000),
      lines: fc.constantFrom(1, 1, 5, 200),
    }),
  },
  { weight: 3, arbitrary: fc.record({ type: fc.constantFrom('pin', 'drop', 'inject'), path: pathArbitrary }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('remove'), at: fc.nat() }) },
  {
    weight: 3,
    arbitrary: fc.record({ type: fc.constantFrom('restart', 'compact', 'idle', 'forget', 'undo', 'fork') }),
  },
);
const turnArbitrary = fc.record({
  events: fc.array(eventArbitrary, { maxLength: 3 }),
  read: optionalPathArbitrary,
  attach: optionalPathArbitrary,
});
const RUN_COUNT = Number(process.env.WAYBILL_TEST_RUNS ?? 2);

test.each([
  ['anthropic', RUN_COUNT * 4],
  ['openai-responses', RUN_COUNT],
  ['openai-chat', RUN_COUNT],
  ['gemini', RUN_COUNT],
  ['ollama', RUN_COUNT],
] as const)(
  'on %s, every request contains the exact content of each included file, from a single body',
  async (protocol, numRuns) => {
    let now = 1_800_000_000_000;
    const route = 'context_tokens = 1000000\nexplicit_cache = "always"';
    const testApp = await createTestApp({ protocol, modelName: MODELS[protocol], route, now: () => now });

    const deliveries = new Set<string | null>();
    const scenario = fc.property(fc.array(turnArbitrary, { minLength: 8, maxLength: 8 }), async (turns) => {
      testApp.repo.write(FILES);
      let thread = createThread(testApp.app, testApp.location).id;
      await addPins(testApp.app, { location: testApp.location, thread }, ['big.txt', 'crlf.txt']);

      for (const [turnIndex, { events, read, attach }] of turns.entries()) {
        for (const event of events) {
          const { app, location, repo } = testApp;
          const activeMessages = app.store.messages.listActive(thread);
          const isPinned = (name: string) =>
            listPins(app, { location, thread }).pins.some((pinned) => pinned.selector === name);
          const prompt = activeMessages.findLast((message) => message.role === 'user');
          if (event.type === 'edit') {
            const lines = repo.read(event.path).split('\n');
            lines.splice(
              event.at % lines.length,
              1,
              ...generateLines(`turn${turnIndex}_${event.at}`, event.lines).trimEnd().split('\n'),
            );
            repo.write({ [event.path]: lines.join('\n') });
          } else if (event.type === 'pin') await addPins(app, { location, thread }, [event.path]);
          else if (event.type === 'drop' && isPinned(event.path))
            await dropSelected(app, { location, thread }, [event.path]);
          else if (event.type === 'inject') await injectFiles(app, location, thread, [event.path]);
          else if (event.type === 'remove' && prompt)
            removeMessages(app, location, thread, [`${activeMessages[event.at % activeMessages.length]?.seq}`]);
          else if (event.type === 'compact' && prompt)
            expect((await compactThread(testApp, thread, '.')).error).toBeNull();
          else if (event.type === 'undo' && prompt?.run) undoThreadRun(app, location, thread);
          else if (event.type === 'forget') clearThreadHistory(app, location, thread);
          else if (event.type === 'fork') thread = (await forkThread(app, location, thread)).id;
          else if (event.type === 'restart') await testApp.restart();
          else if (event.type === 'idle') now += 2 * 60 * 60_000;
        }

        const firstRequestIndex = testApp.model.requests.length;
        if (read)
          testApp.model.reply({ reasoning: `Look ${turnIndex}.`, calls: [createToolCall('read', { path: read })] });
        testApp.model.reply({ reasoning: `Think ${turnIndex}.`, text: 'Done.' });
        const run = await testApp.send(`Turn ${turnIndex}.`, { thread, attachments: attach ? [{ path: attach }] : [] });
        expect(run.error).toBeNull();
        for (const item of run.waybill.items) deliveries.add(item.delivery);

        // The first request is the one planned by the ledger. Later requests may also contain files that the model read.
        const { messages, text } = testApp.model.requests[firstRequestIndex]!;
        const context = parseFileBodies(
          messages.map((message) => (message.role === 'user' ? message.text : '')).join('\n'),
        );
        const listed = [...run.waybill.items, ...run.waybill.carried].map((item) => [item.id, [item.sent_digest]]);
        const received = Object.entries(context).map(([name, bodies]) => [name, bodies.map(computeDigest)]);
        expect(Object.fromEntries(received)).toEqual(Object.fromEntries(listed));
        for (const item of run.waybill.items.filter(({ kind }) => kind !== 'injection')) {
          expect(parseFileBodies(text)[item.id]).toEqual([testApp.repo.read(item.id)]);
          expect(parseFileBodies(getLastRequest(testApp).text)[item.id]).toHaveLength(1);
        }
      }
      // A rejected signature would be recovered from silently, so assert that no request was rejected.
      expect(testApp.model.requests.splice(0).flatMap((request) => request.refused ?? [])).toEqual([]);
    });
    await fc.assert(scenario, { numRuns, endOnFailure: true });
    // The longest series must cover every delivery type, or the property is too weak.
    if (numRuns > RUN_COUNT) expect(deliveries).toEqual(new Set(['sent', 'held', 'patched']));
  },
);
