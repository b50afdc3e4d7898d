import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { countOccurrences } from '../../../test/support/app.ts';
import { composeSelectors } from '../../../test/support/compose.ts';
import { createGithubToken } from '../../../test/support/credentials.ts';
import { createTestDirectory } from '../../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../../test/support/workspace-context.ts';
import { computeDigest } from '../../util/digest.ts';
import { refreshDrift } from './drift.ts';
import { captureInjection, readSourceText, scanFile } from '../derive/source.ts';

const buildFunctionSource = (name: string) =>
  `export function ${name}() {\n  const text = 'body of ${name}, which is long enough to cut';\n  return text + text;\n}\n`;
const CODE = buildFunctionSource('one') + buildFunctionSource('two') + buildFunctionSource('three');
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489', 'hex');
const buildTrackingConfig = (entries: string) => ({ '.waybill/project.toml': `tracked_files = [${entries}]` });
const buildSkillFiles = (name: string) => ({
  [`.waybill/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: About ${name}.\n---\nSteps of ${name}.\n`,
});

describe('views', () => {
  test.each([
    [
      ['a.ts:1-2', 'a.ts:3-4', 'a.ts#three'],
      'range',
      [
        [1, 4],
        [9, 12],
      ],
    ],
    [['a.ts:5-999'], 'range', [[5, 12]]],
    [['a.ts:1-6', 'a.ts:7-99'], 'full', [[1, 12]]],
    [['a.ts as outline', 'a.ts:1-2', 'a.ts'], 'full', [[1, 12]]],
    [
      ['a.ts:1-2', 'a.ts:5-8', 'a.ts:3-4 as skeleton', '-a.ts:3-4'],
      'range',
      [
        [1, 2],
        [5, 8],
      ],
    ],
  ])('%j merges to %s %j', async (selectors, view, lines) => {
    const { waybill } = await composeSelectors(createTestDirectory({ 'a.ts': CODE }).root, selectors);
    expect(waybill.items).toMatchObject([{ view, lines, status: view === 'full' ? 'included' : 'partial' }]);
  });

  test('a pinned symbol is kept in the tracked skeleton, also after its lines move', async () => {
    const { root, write } = createTestDirectory({ 'a.ts': CODE, ...buildTrackingConfig('"a.ts"') });
    for (const content of [CODE, `${'\n'.repeat(30)}${CODE}`]) {
      write({ 'a.ts': content });
      const { waybill, text } = await composeSelectors(root, ['a.ts#two']);
      expect(waybill.items).toMatchObject([{ view: 'skeleton', reasons: ['pin', 'tracked'] }]);
      expect(text.match(/function \w+|body of \w+/g)).toEqual([
        'function one',
        'function two',
        'body of two',
        'function three',
      ]);
    }
  });

  test('reports a missing range or symbol, whether or not the rest of the file is sent', async () => {
    const { root } = createTestDirectory({ 'a.ts': CODE, 'b.ts': CODE, 'c.ts': CODE, 'd.txt': 'text' });
    const { outcomes, item, payload } = await composeSelectors(root, [
      'a.ts#one',
      'a.ts#tree',
      'b.ts#no',
      'c.ts:90-99',
      'd.txt#x',
    ]);
    expect(outcomes).toEqual({
      'a.ts': 'range',
      'a.ts#tree': 'symbol_not_found',
      'b.ts': 'symbol_not_found',
      'c.ts': 'missing',
      'd.txt': 'unsupported',
    });
    expect(item('a.ts#tree').omission?.remedy).toBe('Did you mean three?');
    expect(payload.omissions).toContain('"a.ts#tree"');
  });

  test('sends a range of a file that is too large to send in full', async () => {
    const { root } = createTestDirectory({ 'big.log': 'a line of the log\n'.repeat(200_000) });
    expect((await composeSelectors(root, ['big.log'])).item('big.log')).toMatchObject({
      omission: { code: 'too_large' },
      encoding: { failure: 'size_bomb' },
    });
    expect((await composeSelectors(root, ['big.log:199999-200000'])).item('big.log').sent_bytes).toBe(36);
  });

  test('includes an empty file, and includes an image only if images are supported', async () => {
    const { root } = createTestDirectory({ empty: '', 'shot.dat': PNG });
    const { item, payload } = await composeSelectors(root, ['.']);
    expect(item('empty')).toMatchObject({
      status: 'included',
      lines: [],
      sent_bytes: 0,
      sent_digest: computeDigest(''),
    });
    expect(payload.blocks[1]).toMatchObject({ view: 'image', media_type: 'image/png', digest: computeDigest(PNG) });
    expect((await composeSelectors(root, ['.'], { images: false })).outcomes).toEqual({
      empty: 'full',
      'shot.dat': 'unsupported',
    });
  });
});

describe('tracked files', () => {
  const files = {
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`src/${name}.ts`, buildFunctionSource(name)])),
    ...buildTrackingConfig(
      '"src/**/*.ts", { path = "src/b.ts", force_full = true }, { path = "src/c.ts", auto_aggregate = false }, "gone.md", "*.py"',
    ),
  };

  test.each(['skeleton', 'outline', 'full'] as const)('entry flags apply in the %s tier', async (tier) => {
    expect((await composeSelectors(createTestDirectory(files).root, [], { tier })).outcomes).toEqual({
      '*.py': 'missing',
      'gone.md': 'missing',
      'src/a.ts': tier,
      'src/b.ts': 'full',
      'src/c.ts': 'not_aggregated',
    });
  });

  test('a drop excludes files, and a later pin or an attachment restores them', async () => {
    const { outcomes, item } = await composeSelectors(createTestDirectory(files).root, ['-src', 'src/a.ts'], {
      attachments: [{ path: 'src/c.ts' }],
    });
    expect(outcomes).toMatchObject({ 'src/a.ts': 'full', 'src/b.ts': 'dropped', 'src/c.ts': 'full' });
    expect([item('src/a.ts').reasons, item('src/c.ts').kind]).toEqual([['pin'], 'attachment']);
  });
});

describe('deduplication', () => {
  test('a file selected in every way produces one item', async () => {
    const { root, path } = createTestDirectory({
      'AGENTS.md': 'Be kind.\n',
      'COPY.md': '',
      ...buildTrackingConfig('"AGENTS.md"'),
    });
    symlinkSync('AGENTS.md', path('link.md'));
    const { file, body } = await captureInjection(await loadTestWorkspaceContext(root), 'link.md');
    const { waybill, text } = await composeSelectors(root, ['link.md', 'AGENTS.md:1-1'], {
      attachments: [{ path: './AGENTS.md' }],
      injections: [{ ...file, message: 1 }],
      getBody: () => body,
    });
    expect(waybill.items).toMatchObject([
      {
        kind: 'rule',
        id: 'AGENTS.md',
        reasons: ['rule', 'pin', 'injection', 'attachment', 'tracked'],
        aliases: ['link.md'],
      },
    ]);
    expect(countOccurrences(text, 'Be kind.')).toBe(1);
  });

  test('a pinned copy of a rule, and the pinned file of a named skill, are not sent again', async () => {
    const { root } = createTestDirectory({
      'AGENTS.md': 'Be kind.\n',
      'CLAUDE.md': 'Be kind.\n',
      ...buildSkillFiles('review'),
    });
    const { text } = await composeSelectors(root, ['.'], { skills: ['review'] });
    expect([countOccurrences(text, 'Be kind.'), countOccurrences(text, 'Steps of review.')]).toEqual([1, 1]);
  });

  test('an injection is superseded while its file is selected, and otherwise sends its stored bytes', async () => {
    const { root, write, remove } = createTestDirectory({ 'a.txt': 'first' });
    const { file, body } = await captureInjection(await loadTestWorkspaceContext(root), 'a.txt');
    const options = { injections: [{ ...file, message: 4 }], getBody: () => body };
    write({ 'a.txt': 'second' });

    expect((await composeSelectors(root, ['a.txt'], options)).text).toMatch(/>\nsecond\n</);
    const injectionOnly = await composeSelectors(root, ['a.txt', '-a.txt'], options);
    expect(injectionOnly.text).toMatch(/>\nfirst\n</);
    expect([injectionOnly.payload.blocks[0]!.message, injectionOnly.item('a.txt').drift]).toEqual([4, 'changed']);
    remove('a.txt');
    expect((await composeSelectors(root, ['a.txt'], options)).item('a.txt')).toMatchObject({
      kind: 'injection',
      drift: 'missing',
    });
  });
});

describe('the payload', () => {
  test('its digest depends on content alone', async () => {
    const files = { 'a.txt': 'a', 'b.txt': 'b' };
    const baseline = await composeSelectors(createTestDirectory(files).root, ['b.txt', 'gone', 'a.txt'], {
      notes: [{ id: 'n1', text: 'Hi' }],
    });
    const { root, write } = createTestDirectory(files);
    const recompose = () =>
      composeSelectors(root, ['gone', '*.txt'], { notes: [{ id: 'n2', text: 'Hi' }], mode: 'auto', budget: 9000 });
    expect(await recompose()).toMatchObject({ text: baseline.text, waybill: { digest: baseline.waybill.digest } });
    expect(baseline.text).not.toContain(baseline.waybill.workspace.root);
    write({ 'a.txt': 'A' });
    expect((await recompose()).waybill.digest).not.toBe(baseline.waybill.digest);
  });

  test('instructions come first, ordered from general to specific', async () => {
    const { root } = createTestDirectory({
      'AGENTS.md': 'Root.',
      'db/AGENTS.md': 'Db.',
      'db/q.sql': 'select',
      ...buildSkillFiles('review'),
    });
    const { payload } = await composeSelectors(root, ['db/q.sql'], {
      skills: ['review'],
      notes: [{ id: 'n', text: `My own token: ${createGithubToken()}` }],
      instructions: { agent: 'critic', text: 'Criticise.' },
    });
    expect(payload.blocks.map(({ key, role, transient }) => [key, role, transient])).toEqual([
      ['note:agent:critic', 'instructions', undefined],
      ['file:AGENTS.md', 'instructions', undefined],
      ['file:db/AGENTS.md', 'instructions', undefined],
      ['skill:(list)', 'instructions', undefined],
      ['note:n', 'instructions', undefined],
      ['skill:review', 'instructions', true],
      ['file:db/q.sql', 'data', undefined],
    ]);
  });

  test('escapes the path in a file header', async () => {
    const { text } = await composeSelectors(createTestDirectory({ 'a">\n<b\u202e.txt': 'x' }).root, ['.']);
    expect(text.split('\n')[0]).toMatch(/^<file-[0-9a-f]{16} path="a\\"\\u003e\\n\\u003cb\\u202e.txt" view="full">$/);
  });

  test('an unknown skill is a usage error that suggests the closest name', async () => {
    await expect(
      composeSelectors(createTestDirectory(buildSkillFiles('review')).root, [], { skills: ['reveiw'] }),
    ).rejects.toMatchObject({
      kind: 'usage',
      remedy: 'Did you mean "review"?',
    });
  });
});

describe('uploads', () => {
  test('are decoded and scanned like files, with IDs that cannot collide with paths', async () => {
    const attachments = [
      { name: '/home/me/a.txt', bytes: Buffer.from('\ufeffuploaded', 'utf16le') },
      { name: 'C:\\me\\a.txt', bytes: Buffer.from(createGithubToken()) },
      { name: '.env', bytes: Buffer.from('A=1') },
    ];
    const { outcomes, text, waybill } = await composeSelectors(
      createTestDirectory({ 'a.txt': 'own' }).root,
      ['a.txt'],
      {
        attachments,
      },
    );
    expect(
      Object.entries(outcomes)
        .map(([id, outcome]) => `${id.replace(/\w{12}/, 'X')} ${outcome}`)
        .sort(),
    ).toEqual(['a.txt full', 'upload://X/.env never_send', 'upload://X/a.txt full', 'upload://X/a.txt secret']);
    expect(text).toContain('>\nuploaded\n<');
    expect(text).not.toMatch(/home|me\\/);
    expect(refreshDrift(waybill.workspace, waybill.items)).toEqual(waybill.items);
  });
});

describe('credentials', () => {
  async function createContextAllowingFindings(root: string, path: string) {
    const scope = await loadTestWorkspaceContext(root);
    const file = await scanFile(scope, path);
    return { ...scope, allowed: { [path]: file.ok ? file.findings.map(({ digest }) => digest) : [] } };
  }

  test('allowing a file covers only its current findings, in that file', async () => {
    const { root, write } = createTestDirectory({
      a: `line\n${createGithubToken('one')}`,
      constructor: createGithubToken('one'),
    });
    const before = await composeSelectors(root, ['a:1-1']);
    expect(before.item('a').omission).toMatchObject({
      code: 'secret',
      message: expect.stringContaining('github on line 2'),
    });
    expect(JSON.stringify(before.waybill)).not.toContain(createGithubToken('one'));

    const scope = await createContextAllowingFindings(root, 'a');
    write({ a: `moved\n\n${createGithubToken('one')}` });
    expect((await composeSelectors(root, ['.'], { scope })).outcomes).toEqual({ a: 'full', constructor: 'secret' });
    expect(await readSourceText(scope, 'a')).toMatchObject({ ok: true });
    write({ a: `${createGithubToken('one')} ${createGithubToken('two')}` });
    expect((await composeSelectors(root, ['a'], { scope })).outcomes).toEqual({ a: 'secret' });
    await expect(captureInjection(scope, 'a')).rejects.toMatchObject({ kind: 'refused', code: 'secret' });
  });

  test('never_send overrides allowed findings and an earlier injection', async () => {
    const { root, write } = createTestDirectory({ a: createGithubToken() });
    const allowed = await createContextAllowingFindings(root, 'a');
    const { file, body } = await captureInjection(allowed, 'a');
    write({ '.waybill/project.toml': '[context]\nnever_send = ["a"]' });
    const scope = { ...(await loadTestWorkspaceContext(root)), allowed: allowed.allowed };
    for (const selectors of [[], ['a']]) {
      const { outcomes } = await composeSelectors(root, selectors, {
        scope,
        injections: [{ ...file, message: 1 }],
        getBody: () => body,
      });
      expect(outcomes).toEqual({ a: 'never_send' });
    }
  });

  test('detects a credential obscured by JSON escapes in a notebook, and can allow it', async () => {
    const { root } = createTestDirectory({
      'n.ipynb': JSON.stringify({ cells: [{ cell_type: 'code', source: `\n${createGithubToken()}` }] }),
    });
    expect((await composeSelectors(root, ['.'])).outcomes).toEqual({ 'n.ipynb': 'secret' });
    expect(
      (await composeSelectors(root, ['.'], { scope: await createContextAllowingFindings(root, 'n.ipynb') })).outcomes,
    ).toEqual({
      'n.ipynb': 'cells',
    });
  });

  test('a withheld file is withheld under every path alias', async () => {
    const { root, path } = createTestDirectory({ '.env': 'A=1', 'values.txt': 'B=2' });
    symlinkSync('.env', path('plain.txt'));
    symlinkSync('values.txt', path('.env.local'));
    const scope = await loadTestWorkspaceContext(root);
    for (const name of ['plain.txt', '.env.local', path('.env'), 'x/../.env']) {
      expect(await readSourceText(scope, name)).toMatchObject({ omission: { code: 'never_send' } });
    }
    expect((await composeSelectors(root, ['.'])).outcomes).toEqual({
      '.env': 'never_send',
      'values.txt': 'never_send',
    });
  });
});
