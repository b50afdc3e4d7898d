import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../../../test/support/workspace-context.ts';
import { listSkills } from './discovery.ts';

const createSkillFile = (name: string, description: string) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nBody\n`;

test.each([
  [`\uFEFF${createSkillFile('pdf', 'Fills forms').replaceAll('\n', '\r\n')}`, 'Fills forms'],
  [createSkillFile('pdf', 'Use when: a form is asked for'), 'Use when: a form is asked for'],
  [createSkillFile('pdf', 'Use when:\n  asked: twice'), 'Use when: asked: twice'],
  [createSkillFile('"pdf"', '>-\n  Fills\n  forms'), 'Fills forms'],
  [createSkillFile('pdf # Short', `'It''s for C#' # Remark`), "It's for C#"],
  [createSkillFile('pdf', '[beta] Fills forms'), '[beta] Fills forms'],
  ['\n--- \ndescription: 2024\nmetadata:\n  name: other\n  description: other\n---', '2024'],
  [createSkillFile('PDF Forms', 'Fills forms'), 'Fills forms'],
])('parses %j', async (text, description) => {
  const { root } = createTestDirectory({ '.claude/skills/pdf/SKILL.md': text });
  expect(await listSkills(await loadTestWorkspaceContext(root))).toEqual({
    skills: [{ id: 'pdf', description, path: '.claude/skills/pdf/SKILL.md' }],
    problems: [],
  });
});

test('reports name conflicts and invalid skills, but not symlinks or copies', async () => {
  const { root, path } = createTestDirectory({
    '.waybill/skills/a/SKILL.md': createSkillFile('a', 'First'),
    '.waybill/skills/b/SKILL.md': createSkillFile('b', 'Same'),
    '.waybill/skills/bare/SKILL.md': '# No header',
    '.waybill/skills/hidden/SKILL.md': createSkillFile('hidden', 'Canary'),
    '.waybill/skills/mute/SKILL.md': createSkillFile('mute', ''),
    '.waybill/skills/README.md': '',
    '.waybill/project.toml': 'context.never_send = ["**/hidden/**"]',
    '.agents/skills/a/SKILL.md': createSkillFile('a', 'Second'),
    '.agents/skills/b/SKILL.md': createSkillFile('b', 'Same'),
    '.claude/skills/notes/todo.md': '',
  });
  symlinkSync('../../.waybill/skills/a', path('.claude/skills/a'));
  const { skills, problems } = await listSkills(await loadTestWorkspaceContext(root));
  expect(skills.map(({ description }) => description)).toEqual(['First', 'Same']);
  expect(problems.map((problem) => [problem.path, problem.code])).toEqual([
    ['.waybill/skills/bare/SKILL.md', 'bad_skill'],
    ['.waybill/skills/hidden/SKILL.md', 'never_send'],
    ['.waybill/skills/mute/SKILL.md', 'bad_skill'],
    ['.agents/skills/a/SKILL.md', 'skill_clash'],
  ]);
});
