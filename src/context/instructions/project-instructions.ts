// The instructions that come from files: rules, named skills and the list of skills.
import { createUsageError } from '../../contracts/errors.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { HOME_PREFIX, SKILL_LIST_ID, type Workspace } from '../../contracts/waybill.ts';
import { mapInBatches } from '../../util/event-loop.ts';
import { readConfinedFile } from '../../workspace/fs/read.ts';
import { createInMemorySource, FULL_VIEW_REQUEST, type Candidate } from '../selection/candidate.ts';
import type { CandidateInput } from '../compose/input.ts';
import { getActivePaths } from '../selection/expand.ts';
import type { SelectorMatch } from '../selection/match.ts';
import { createFileLocator } from '../selection/locator.ts';
import { findPersonalRules, findRules } from './rules/discovery.ts';
import { readPersonalFile } from './personal.ts';
import { listSkills } from './skills/discovery.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';

export interface ProjectInstructions {
  /** The matches for skills and rules, followed by the input matches. */
  claims: SelectorMatch[];
  /** The names of this run's skills, by the real path of their file. */
  skills: Map<string, string>;
  skillList: Candidate | null;
  /** The rules and named skills from `WAYBILL_HOME`. */
  personal: Candidate[];
  remarks: string[];
}

type SkillListing = Awaited<ReturnType<typeof listSkills>>;

export async function loadProjectInstructions(
  input: CandidateInput,
  selectorMatches: SelectorMatch[],
): Promise<ProjectInstructions> {
  const { scope, selection, automatic } = input;
  const locator = createFileLocator(scope.workspace);
  const available: SkillListing =
    automatic.skillList || selection.skills.length > 0 ? await listSkills(scope) : { skills: [], problems: [] };

  const instructionMatches: SelectorMatch[] = [];
  const skills = new Map<string, string>();
  const personal: Candidate[] = [];
  for (const id of selection.skills) {
    const { path } = available.skills.find((skill) => skill.id === id) ?? (await throwUnknownSkillError(id, available));
    if (path.startsWith(HOME_PREFIX)) {
      const source = readPersonalSource(scope, path);
      personal.push({
        kind: 'skill',
        id,
        path,
        reasons: ['skill'],
        source,
        viewRequest: FULL_VIEW_REQUEST,
        transient: true,
      });
      continue;
    }
    const file = locator.locatePath(path);
    skills.set(file.path, id);
    instructionMatches.push({ name: path, file, label: path, reason: 'skill', viewRequest: FULL_VIEW_REQUEST });
  }

  const ruleByAlias = new Map<string, SelectorMatch>();
  for (const { path, aliases, omission } of automatic.rules
    ? await findRules(scope, [...(await getActivePaths(selectorMatches)), ...(selection.touchedPaths ?? [])])
    : []) {
    const file = omission ? { ok: false as const, omission, path } : locator.locatePath(path);
    const rule: SelectorMatch = { name: path, file, label: path, reason: 'rule', viewRequest: FULL_VIEW_REQUEST };
    instructionMatches.push(rule, ...aliases.map((name) => ({ ...rule, name })));
    if (file.ok) for (const alias of aliases) ruleByAlias.set(alias, rule);
  }

  for (const { path, omission } of automatic.rules ? await findPersonalRules(scope) : []) {
    const source = omission ? { ok: false as const, omission, path } : readPersonalSource(scope, path);
    const isProjectRule = instructionMatches.some(
      ({ reason, file }) =>
        reason === 'rule' &&
        file.ok &&
        'bytes' in source &&
        file.size === source.size &&
        hasBytes(scope.workspace, file.path, source.bytes),
    );
    if (!isProjectRule)
      personal.push({ kind: 'rule', id: path, reasons: ['rule'], source, viewRequest: FULL_VIEW_REQUEST });
  }

  // A selected copy of a rule file is treated as that same rule.
  const merged = await mapInBatches(selectorMatches, (batch) =>
    batch.map((match) => {
      const rule = ruleByAlias.get(match.file.path);
      return rule && hasSameBytes(scope.workspace, rule.name, match.name) ? { ...match, file: rule.file } : match;
    }),
  );
  const isWithheld = createDenyListChecker(scope.settings);
  const listed = automatic.skillList
    ? available.skills.filter(({ path, user_only }) => !user_only && !isWithheld(path))
    : [];
  return {
    claims: instructionMatches.concat(merged),
    skills,
    personal,
    skillList: listed.length > 0 ? buildSkillListCandidate(listed) : null,
    remarks: available.problems.map(({ path, message }) => `The skill in ${path} is not available. ${message}`),
  };
}

function readPersonalSource(scope: WorkspaceContext, path: string): Candidate['source'] {
  const file = readPersonalFile(scope, path);
  return file.ok ? createInMemorySource(file.bytes) : { ...file, path };
}

function buildSkillListCandidate(skills: SkillListing['skills']): Candidate {
  const lines = skills.map(({ id, description, path }) => `- ${id} (${path}): ${description.replace(/\s+/g, ' ')}`);
  const text = `These skills are available. When one fits the task, load it and follow it.\n${lines.join('\n')}`;
  const source = createInMemorySource(Buffer.from(text));
  return {
    kind: 'skill',
    id: SKILL_LIST_ID,
    reasons: ['skill_list'],
    source,
    viewRequest: FULL_VIEW_REQUEST,
    automatic: true,
  };
}

async function throwUnknownSkillError(id: string, { skills, problems }: SkillListing): Promise<never> {
  const problem = problems.find(({ path }) => path.endsWith(`/${id}/SKILL.md`));
  if (problem)
    throw createUsageError('unknown_skill', `The skill "${id}" cannot be used. ${problem.message}`, problem.remedy);
  const { findClosestMatch } = await import('../../util/closest-match.ts');
  const names = skills.map((skill) => skill.id);
  const suggestion = findClosestMatch(id, names);
  const defaultRemedy =
    names.length > 0 ? `The skills are: ${names.join(', ')}.` : `Create .waybill/skills/${id}/SKILL.md.`;
  throw createUsageError(
    'unknown_skill',
    `There is no skill named "${id}".`,
    suggestion ? `Did you mean "${suggestion}"?` : defaultRemedy,
  );
}

function hasSameBytes(workspace: Workspace, firstPath: string, secondPath: string): boolean {
  const second = readConfinedFile(workspace, secondPath);
  return second.ok && hasBytes(workspace, firstPath, second.bytes);
}

function hasBytes(workspace: Workspace, path: string, bytes: Uint8Array): boolean {
  const file = readConfinedFile(workspace, path);
  return file.ok && Buffer.compare(file.bytes, bytes) === 0;
}
