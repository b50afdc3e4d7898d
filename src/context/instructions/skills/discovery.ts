import { posix } from 'node:path';
import type { Problem } from '../../../contracts/errors.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import { listDefinitionDirectories, type PathProblem, type SearchedDirectory } from '../directories.ts';
import { SKILL_FILE_NAMES } from '../personal.ts';
import { parseFrontMatter } from '../front-matter.ts';
import type { RuleFile } from '../rules/reader.ts';
import { collectAncestorDirectories } from '../../../workspace/fs/ancestors.ts';
import { normalizeRuleText } from '../rules/discovery.ts';

/** On a name conflict, the earlier directory takes precedence, and the user's own `skills/` comes last. */
const SKILL_DIRECTORIES = ['.waybill/skills', '.agents/skills', '.claude/skills'];
const VALID_SKILL_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u;

export interface Skill {
  id: string;
  description: string;
  /** The path of the skill's SKILL.md. */
  path: string;
  /** Set if the model is not offered the skill and cannot load it. */
  user_only?: true;
}

export interface SkillList {
  skills: Skill[];
  problems: PathProblem[];
}

/**
 * Lists the project's and the user's skills, sorted by id. Invalid or shadowed skills are reported in `problems`, and the others still
 * load.
 */
export async function listSkills(scope: WorkspaceContext): Promise<SkillList> {
  const skillsById = new Map<string, { skill: Skill; file: RuleFile }>();
  const problems: PathProblem[] = [];
  const skillDirectories = new Set<string>();

  for (const directory of listDefinitionDirectories(scope, SKILL_DIRECTORIES, 'skills', problems)) {
    const { reader, subpath, names } = directory;
    const name = subpath && SKILL_FILE_NAMES.find((candidate) => names.includes(candidate));
    if (!name) continue;
    const path = `${reader.prefix}${directory.path}/${name}`;
    // A SKILL.md inside another skill may be only a template, so its problems are not reported.
    const isNested = collectAncestorDirectories([reader.prefix + directory.path]).some((parent) =>
      skillDirectories.has(parent),
    );
    const reportProblem = (problem: Problem): unknown => isNested || problems.push({ ...problem, path });
    skillDirectories.add(reader.prefix + directory.path);
    const file = await reader.read(`${directory.path}/${name}`);
    if (!file.ok) {
      reportProblem(file.omission);
      continue;
    }
    const skill = await parseSkill(file, directory);
    const existing = 'id' in skill ? skillsById.get(skill.id) : undefined;
    if (!('id' in skill)) reportProblem(skill);
    else if (!existing) skillsById.set(skill.id, { skill, file });
    else if (normalizeRuleText(existing.file) !== normalizeRuleText(file))
      reportProblem(createNameConflictProblem(skill, existing.skill));
  }
  const skills = [...skillsById.values()].map(({ skill }) => skill);
  return { skills: skills.sort((a, b) => (a.id < b.id ? -1 : 1)), problems };
}

/**
 * Parses a SKILL.md. As the format's client guide recommends, only a missing description prevents a skill from loading.
 */
async function parseSkill(file: RuleFile, directory: SearchedDirectory): Promise<Skill | Problem> {
  const path = directory.reader.prefix + file.path;
  const fields = await parseFrontMatter(file.text, ['name', 'description', 'disable-model-invocation']);
  const remedy = 'Start it with four lines: ---, name: NAME, description: WHEN TO USE IT, and --- again.';
  if (!fields) return { code: 'bad_skill', message: `${path} has no front matter between two --- lines.`, remedy };
  const [name, description] = [fields.get('name'), fields.get('description')];
  if (typeof description !== 'string' || description.trim() === '') {
    return { code: 'bad_skill', message: `${path} has no description string in its front matter.`, remedy };
  }
  const id = typeof name === 'string' && VALID_SKILL_NAME.test(name) ? name : posix.basename(directory.path);
  const skill: Skill = { id, description: description.replaceAll(/\s+/g, ' ').trim(), path };
  const isDisabled = /^(?:true|yes|on)$/i.test(String(fields.get('disable-model-invocation')));
  return isDisabled || (await hasExplicitOnlyPolicy(directory)) ? { ...skill, user_only: true } : skill;
}

/** Returns whether the skill's `agents/openai.yaml` has Codex's equivalent of `disable-model-invocation`. */
async function hasExplicitOnlyPolicy({ reader, path, names }: SearchedDirectory): Promise<boolean> {
  const file = names.includes('agents') && (await reader.read(`${path}/agents/openai.yaml`));
  return file && file.ok && /^[^#\n]*\ballow_implicit_invocation["']?\s*:\s*["']?false\b/im.test(file.text);
}

function createNameConflictProblem(shadowed: Skill, active: Skill): Problem {
  return {
    code: 'skill_clash',
    message: `${shadowed.path} is not used, because ${active.path} is also named ${active.id}.`,
    remedy: 'Rename or remove one of them.',
  };
}
