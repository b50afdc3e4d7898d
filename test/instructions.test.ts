import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { EffectiveInstructions } from '../src/contracts/instructions.ts';
import { createTestApp, countOccurrences } from './support/app.ts';
import { createTempDirectory } from './support/repo.ts';

test('the model receives exactly the rules that the report includes, once each', async () => {
  const markerFiles = {
    'AGENTS.md': 'MARK-ROOT Follow @style.md, then @gone.md and @.env',
    'style.md': 'MARK-STYLE',
    '.env': 'MARK-ENV',
    '.waybill/rules/a.md': 'MARK-TEAM',
    'db/AGENTS.md': 'MARK-DB',
    'db/CLAUDE.md': 'MARK-SHADOWED',
    'web/AGENTS.md': 'MARK-WEB',
  };
  const testApp = await createTestApp({ files: { ...markerFiles, 'db/q.sql': 'select 1' } });
  for (const name of ['CLAUDE.md', 'GEMINI.md']) symlinkSync('AGENTS.md', testApp.repo.path(name));
  await testApp.cli(['pin', 'AGENTS.md', 'db/q.sql']);

  const report: EffectiveInstructions = (await testApp.cli(['instructions', '--agent', 'builtin', '--json'])).json;
  expect(testApp.model.requests).toEqual([]);
  const run = await testApp.send('Go');

  const order = ['AGENTS.md', 'style.md', '.waybill/rules/a.md', 'db/AGENTS.md'];
  expect(report.agents[0]?.order).toEqual(order);
  for (const [path, text] of Object.entries(markerFiles)) {
    expect([path, countOccurrences(testApp.model.requests[0]!.raw, text)]).toEqual([
      path,
      order.includes(path) ? 1 : 0,
    ]);
  }
  expect(run.waybill?.items.filter(({ kind }) => kind === 'rule')).toMatchObject([
    { id: 'AGENTS.md', aliases: ['CLAUDE.md', 'GEMINI.md'] },
    { id: 'style.md', status: 'included' },
    { id: 'gone.md', omission: { code: 'missing' } },
    { id: '.env', omission: { code: 'never_send' } },
    { id: '.waybill/rules/a.md' },
    { id: 'db/AGENTS.md' },
  ]);
});

test('the command shows the per-agent table and the truncated range, and escapes control characters', async () => {
  const testApp = await createTestApp({
    files: { 'AGENTS.md': 'Rule.\n'.repeat(7500), '.cursor/rules/\u001b[2J.md': 'A' },
  });
  const [all, codex] = await Promise.all([
    testApp.cli(['instructions']),
    testApp.cli(['instructions', '--agent', 'codex']),
  ]);
  expect(all.stdout).toMatch(/^AGENTS\.md +included +partial +included +- +included +included +included$/m);
  expect(all.stdout).not.toContain('\u001b');
  expect(codex.stdout).toContain('bytes 32769 to 45000 are lost');
  expect(codex.stdout).toMatch(/Not inspected +~\/\.codex/);
});

test('an invalid project file fails the run with its line number, and nothing is sent', async () => {
  const testApp = await createTestApp({ files: { '.waybill/project.toml': '[context]\nnever_sned = ["private"]\n' } });
  const { code, stderr } = await testApp.cli(['run', 'Go']);
  expect([code, testApp.model.requests]).toEqual([2, []]);
  expect(stderr).toContain('project.toml:2: context.never_sned is not a known key; the nearest is never_send.');
});

test('a symlink that git checked out as a text file is reported, and its target is sent instead', async () => {
  const testApp = await createTestApp({ files: { 'docs/house-rules.md': 'MARK' } });
  symlinkSync('docs/house-rules.md', testApp.repo.path('AGENTS.md'));
  testApp.repo.commit();
  const cwd = createTempDirectory();
  testApp.repo.git('clone', '-q', '-c', 'core.symlinks=false', '.', cwd);

  const { waybill } = (await testApp.cli(['run', 'Go.', '--json'], { cwd })).json;

  expect(testApp.model.requests[0]!.text.match(/kind="rule".*\n.*/g)).toEqual([
    'kind="rule" path="docs/house-rules.md">\nMARK',
  ]);
  expect(waybill.items.find(({ id }) => id === 'AGENTS.md').omission.message).toContain('link');
});
