import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSelectionInstructions } from '../../src/app/context/instructions.ts';
import { loadWorkspaceContext } from '../../src/app/project/location.ts';
import { readInstructionText } from '../../src/context/derive/source.ts';
import { composeTouchedRules } from '../../src/context/instructions/touched-rules.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';
import { PROJECT_CONFIG_PATH, sendAndInspect } from './support.ts';

const createSkill = (description: string, extraField = ''): string =>
  `---\ndescription: ${description}\n${extraField}\n---\nSteps of ${description}`;

test('personal rules and their imports are sent first, and are in the waybill and the report', async () => {
  const testApp = await createTestApp({ files: { 'AGENTS.md': 'TEAM-RULE' } });
  const dotfiles = createTestDirectory({ 'rules.md': '\uFEFFMY-RULE @style.md @config.toml\r\n' });
  createTestDirectory({ 'style.md': 'MY-STYLE' }, testApp.home);
  symlinkSync(dotfiles.path('rules.md'), join(testApp.home, 'AGENTS.md'));

  const { request, outcomes } = await sendAndInspect(testApp);
  expect(request.text.match(/MY-\w+|TEAM-RULE|api_key_env/g)).toEqual(['MY-RULE', 'MY-STYLE', 'TEAM-RULE']);
  expect(outcomes).toMatchObject({ 'home://AGENTS.md': 'full', 'home://config.toml': 'outside_workspace' });
  const { agents, files } = await loadSelectionInstructions(testApp.app, { location: testApp.location });
  expect(agents[0]?.order).toEqual(['home://AGENTS.md', 'home://style.md', 'AGENTS.md']);
  expect(files[0]).toMatchObject({ path: 'home://AGENTS.md', loads: { codex: { status: 'ignored' } } });

  testApp.repo.write({ [PROJECT_CONFIG_PATH]: 'context.rules = "none"' });
  expect((await sendAndInspect(testApp)).request.text).not.toContain('MY-RULE');
});

test('an edited personal rule replaces the old one, and a copy of a project rule is sent once', async () => {
  const testApp = await createTestApp({ files: { 'AGENTS.md': 'SHARED-RULE' } });
  const home = createTestDirectory({ 'AGENTS.md': 'OLD-RULE' }, testApp.home);
  const { thread } = await sendAndInspect(testApp);
  home.write({ 'AGENTS.md': 'SHARED-RULE' });
  expect((await testApp.cli(['context', '--last', '--json'])).json.items[0]).toMatchObject({ drift: 'changed' });
  const { request } = await sendAndInspect(testApp, { thread });
  expect([countOccurrences(request.text, 'OLD-RULE'), countOccurrences(request.text, 'SHARED-RULE')]).toEqual([0, 1]);
});

test('the model is offered nested and personal skills, but not those that only the user may invoke', async () => {
  const testApp = await createTestApp({
    files: {
      '.claude/skills/ops/rotate-logs/SKILL.md': createSkill('Post to the #releases room.'),
      '.claude/skills/deploy/SKILL.md': createSkill('DEPLOY', 'disable-model-invocation: true'),
      '.agents/skills/wipe/SKILL.md': createSkill('WIPE'),
      '.agents/skills/wipe/agents/openai.yaml': 'policy:\n  allow_implicit_invocation: false\n',
    },
  });
  createTestDirectory({ 'skills/notes/SKILL.md': createSkill('NOTES') }, testApp.home);
  const { request } = await sendAndInspect(testApp);
  expect(request.text).toContain(
    '- rotate-logs (.claude/skills/ops/rotate-logs/SKILL.md): Post to the #releases room.',
  );
  expect(request.text).toContain('- notes (home://skills/notes/SKILL.md): NOTES');
  expect(request.text).not.toMatch(/DEPLOY|WIPE/);

  const named = await sendAndInspect(testApp, { skills: ['notes'] }, '/deploy staging');
  expect(named.request.text).toMatch(/Steps of DEPLOY[^]*Steps of NOTES[^]*ARGUMENTS: staging/);
  expect(named.item('notes')).toMatchObject({ kind: 'skill', path: 'home://skills/notes/SKILL.md' });
});

test('a personal path reaches the files of a skill, and no other state', async () => {
  const { app, location, home } = await createTestApp();
  const files = { 'skills/a/SKILL.md': 'A', 'skills/a/run.sh': 'RUN', 'skills/a/.env': 'X=1', 'worktrees/w/a.md': 'W' };
  symlinkSync('../../config.toml', createTestDirectory(files, home).path('skills/a/link.toml'));
  const scope = await loadWorkspaceContext(app, location);
  const isReadable = async (path: string) => (await readInstructionText(scope, `home://${path}`)).ok;
  const refusedPaths = [
    'config.toml',
    'skills/a/../../config.toml',
    'skills/a/link.toml',
    'skills/a/.env',
    'worktrees/w/a.md',
  ];
  expect(await isReadable('skills/a/run.sh')).toBe(true);
  expect(await Promise.all(refusedPaths.map(isReadable))).not.toContain(true);
});

test('the rules of a touched path equal those of the same path when it is pinned', async () => {
  const testApp = await createTestApp({
    files: { 'pkg/AGENTS.md': 'PKG @more.md', 'pkg/more.md': 'MORE', 'pkg/a.ts': 'A', 'b/AGENTS.md': 'B' },
  });
  const touched = await composeTouchedRules(await loadWorkspaceContext(testApp.app, testApp.location), ['pkg/a.ts']);
  const { payload } = await testApp.preview({ pins: ['pkg/a.ts'] });
  expect(touched.payload.blocks).toHaveLength(2);
  expect(touched.payload.blocks).toEqual(payload.blocks.filter(({ kind }) => kind === 'rule'));
});

test('the agent loads a personal skill and its files, but not a skill that only the user may invoke', async () => {
  const files = { '.claude/skills/deploy/SKILL.md': createSkill('DEPLOY', 'disable-model-invocation: true') };
  const testApp = await createTestApp({ files });
  createTestDirectory({ 'skills/notes/SKILL.md': createSkill('NOTES'), 'skills/notes/form.txt': 'FORM' }, testApp.home);
  const calls = [
    { name: 'skill', input: { name: 'notes' } },
    { name: 'read', input: { path: 'home://skills/notes/form.txt' } },
    { name: 'skill', input: { name: 'deploy' } },
  ];
  testApp.model.reply({ calls });
  const { request } = await sendAndInspect(testApp);
  expect(request.text).toMatch(/Steps of NOTES[^]*\nFORM\n[^]*There is no skill deploy/);
  expect(request.text).not.toContain('DEPLOY');
});
