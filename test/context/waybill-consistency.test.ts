import { createHash } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { addNote, dropAllPins, addPins } from '../../src/app/context/pins/pins.ts';
import { TIERS } from '../../src/contracts/selection.ts';
import { createTestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { generateLines } from '../support/frames.ts';
import { sendAndInspect, PROJECT_CONFIG_PATH } from './support.ts';

const generateSource = (name: string) =>
  ['one', 'two']
    .map((fn) => `// About ${fn}.\nfunction ${fn}() {\n${generateLines(name, 6).replaceAll('export', ' ')}}\n`)
    .join('');
const FILES: Record<string, string | Buffer> = {
  'AGENTS.md': 'Root rule.\n',
  'src/AGENTS.md': 'Nested rule.\n',
  'src/a.ts': generateSource('a'),
  'src/b.ts': generateSource('b'),
  'long.md': generateLines('long', 150),
  'empty.txt': '',
  'crlf.txt': 'one\r\ntwo\r\nthree',
  'binary.dat': Buffer.from([0, 1, 2, 3, 0, 255]),
  'token.txt': createGithubToken(),
  '.env': 'A=1',
  '.waybill/skills/review/SKILL.md': '---\nname: review\ndescription: Review.\n---\nLook twice.\n',
};
const fileSelectorArbitrary = fc.constantFrom(...Object.keys(FILES), 'link.ts', 'src', '.', '**/*.ts');
const rangeSelectorArbitrary = fc.constantFrom(
  'src/a.ts:2-4',
  'src/a.ts#two',
  'link.ts#none',
  'long.md:5-9',
  'long.md:40-999',
  'crlf.txt:2-2',
);
const selectionArbitrary = fc.record({
  choices: fc.array(
    fc.tuple(
      fc.oneof(fileSelectorArbitrary, rangeSelectorArbitrary),
      fc.constantFrom('drop' as const, 'full' as const, ...TIERS),
    ),
    {
      maxLength: 5,
    },
  ),
  tracked: fc.array(
    fc.record({ path: fileSelectorArbitrary, force_full: fc.boolean(), auto_aggregate: fc.boolean() }),
    {
      maxLength: 2,
    },
  ),
  mention: fc.oneof(fileSelectorArbitrary, rangeSelectorArbitrary),
  note: fc.boolean(),
  skills: fc.subarray(['review']),
  tier: fc.constantFrom(...TIERS),
  budget: fc.constantFrom(500, 1500, 100_000),
});
const sha256 = (text: string) => `sha256:${createHash('sha256').update(text).digest('hex')}`;

test.each(['anthropic', 'openai-chat'] as const)(
  'for any selection, the waybill and the request agree on %s',
  async (protocol) => {
    const testApp = await createTestApp({ protocol, files: FILES });
    symlinkSync('src/a.ts', testApp.repo.path('link.ts'));
    const owner = { location: testApp.location };

    const property = fc.property(
      selectionArbitrary,
      async ({ choices, tracked, mention, note, skills, tier, budget }) => {
        const entries = tracked.map(
          (entry) =>
            `{ path = "${entry.path}", force_full = ${entry.force_full}, auto_aggregate = ${entry.auto_aggregate} }`,
        );
        testApp.repo.write({
          [PROJECT_CONFIG_PATH]: `tracked_files = [${entries.join(', ')}]\n[context]\non_overflow = "omit"`,
        });
        dropAllPins(testApp.app, owner);
        if (note) addNote(testApp.app, owner, 'A note.');
        for (const [rawSelector, action] of choices) {
          if (action !== 'drop') await addPins(testApp.app, owner, [rawSelector], action);
          else
            await dropSelected(testApp.app, owner, [rawSelector]).catch((error) =>
              expect(error.code).toBe('not_selected'),
            );
        }
        const [draft, prompt] = [{ skills, settings: { tier, budget } }, `See @${mention}`];
        const preview = await testApp.preview({ ...draft, prompt });
        const { waybill, request, bodies } = await sendAndInspect(testApp, draft, prompt);
        expect(waybill.digest).toBe(preview.waybill.digest);
        expect(waybill.budget.used_tokens).toBeLessThanOrEqual(budget);

        // The frames are exactly the items that are not omitted, each once.
        const frames = [
          ...request.text.matchAll(/<((?:file|instructions|map)-[0-9a-f]{16}) [^\n]*>\n([^]*?)\n<\/\1>/g),
        ];
        const present = waybill.items.filter(({ status }) => status !== 'omitted');
        expect(frames.map(([, , body]) => `${sha256(body!)} ${Buffer.byteLength(body!)}`).sort()).toEqual(
          present.map((item) => `${item.sent_digest} ${item.sent_bytes}`).sort(),
        );
        const paths = present.map((item) => item.path ?? item.id);
        expect(new Set(paths).size).toBe(paths.length);

        for (const item of waybill.items) {
          if (item.omission) {
            expect(bodies).not.toHaveProperty([item.id]);
            const [code, id] = [item.omission.code, item.id.replace(/\W/g, '\\$&')];
            const omissionNoticePattern = new RegExp(
              `^${code}: .*("${id}"|a note|\\d+ more)|^Selected but not sent: .*\\d ${code}`,
              'm',
            );
            expect(request.text).toMatch(omissionNoticePattern);
          } else if (item.kind !== 'note' && item.kind !== 'map' && item.id !== '(list)') {
            const source = testApp.repo.read(item.path ?? item.id);
            const body = frames.find(([, , text]) => sha256(text!) === item.sent_digest)![2]!;
            const lines = source.split(/(?<=\n)/);
            expect([item.source_digest, item.status === 'included']).toEqual([sha256(source), body === source]);
            for (const [from, to] of item.lines) expect(body).toContain(lines.slice(from - 1, to).join(''));
          }
        }
        expect(request.raw).not.toMatch(/ghp_|A=1/);
      },
    );
    await fc.assert(property, { numRuns: 20 });
  },
);
