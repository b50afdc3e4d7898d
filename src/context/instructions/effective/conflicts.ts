import { posix } from 'node:path';
import type {
  AgentInstructions,
  InstructionAgent,
  InstructionConflict,
  InstructionFile,
  InstructionLoad,
} from '../../../contracts/instructions.ts';
import { HOME_PREFIX } from '../../../contracts/waybill.ts';
import { isLoadedAtStart } from './scan.ts';

type ConflictFinding = Omit<InstructionConflict, 'agents'>;

const SHARED_RULES_REMEDY = 'Keep the shared rules in AGENTS.md, and start the others with @AGENTS.md.';

/** Finds configurations that are probably unintended. A finding that applies to several agents is listed once. */
export function findConflicts(agents: AgentInstructions[], files: InstructionFile[]): InstructionConflict[] {
  const conflicts = new Map<string, InstructionConflict>();
  const addFinding = (agent: InstructionAgent, finding: ConflictFinding) => {
    const conflict = conflicts.get(finding.message) ?? { ...finding, agents: [] };
    if (!conflict.agents.includes(agent)) conflict.agents.push(agent);
    conflicts.set(finding.message, conflict);
  };
  for (const { agent } of agents) {
    for (const file of files) {
      const load = file.loads[agent]!;
      const finding =
        load.code === 'shadowed'
          ? findShadowConflict(file.path, load.related!, files)
          : findFileConflict(file.path, load);
      if (finding) addFinding(agent, finding);
    }
    for (const finding of [...findDuplicateLoads(agent, files), ...findMissingInstructions(agent, files)])
      addFinding(agent, finding);
  }
  return [...conflicts.values(), ...findDivergedAgents(agents, files)];
}

/** The remedy never replaces a file, since both may hold rules. Files that shadow each other give one finding. */
function findShadowConflict(path: string, loadedPath: string, files: InstructionFile[]): ConflictFinding | null {
  const hasLoad = (subject: string, code: string, related: string): boolean =>
    Object.values(files.find((file) => file.path === subject)?.loads ?? {}).some(
      (load) => load.code === code && load.related === related,
    );
  // A file that imports the shared rules adds to them for its own agent, which is the recommended layout.
  if (hasLoad(loadedPath, 'import', path)) return null;
  const isMutual = hasLoad(loadedPath, 'shadowed', path);
  const paths = isMutual ? [path, loadedPath].sort() : [path, loadedPath];
  const isOverride = loadedPath.endsWith('.override.md');
  return {
    code: 'shadowed',
    paths,
    message: isMutual
      ? `${paths.join(' and ')} both exist, and these agents load only one of them.`
      : `${path} is not loaded, because of ${loadedPath}.`,
    remedy: isOverride ? `Merge ${loadedPath} into ${path}, unless it is meant to replace it.` : SHARED_RULES_REMEDY,
  };
}

function findFileConflict(path: string, { status, code, reason, related }: InstructionLoad): ConflictFinding | null {
  const paths = related ? [path, related] : [path];
  const createFinding = (kind: ConflictFinding['code'], message: string, remedy: string) => ({
    code: kind,
    paths,
    message,
    remedy,
  });
  switch (code) {
    case 'size_cap':
      if (status === 'uncertain') return null;
      return createFinding(
        'cut',
        `${path} does not fit. ${reason}`,
        "Shorten it or the files before it, or raise the agent's cap.",
      );
    case 'flattened_link':
      return createFinding('flattened_link', reason, 'Check it out again with core.symlinks=true.');
    case 'withheld':
      return createFinding(
        'withheld',
        `${path} is withheld by Waybill, but other agents load it by themselves.`,
        'Move what must stay private out of it.',
      );
    case 'wrong_extension':
      return createFinding('wrong_extension', `${path} is not loaded. ${reason}`, 'Rename it.');
    case 'missing':
      return related ? createFinding('broken_import', reason, 'Correct the path, or put it between backticks.') : null;
    case 'too_deep':
    case 'inexact_import':
      return createFinding(
        'broken_import',
        `${path} ${status === 'omitted' ? 'is not' : 'may not be'} loaded from ${related}. ${reason}`,
        'Import it as @./PATH on a line of its own, near the start of the chain.',
      );
    default:
      return null;
  }
}

function findDuplicateLoads(agent: InstructionAgent, files: InstructionFile[]): ConflictFinding[] {
  const copies = new Map<string, string[]>();
  for (const { path, digest, loads } of files) {
    if (digest && isLoadedAtStart(loads[agent]!)) copies.set(digest, [...(copies.get(digest) ?? []), path]);
  }
  return [...copies.values()]
    .filter((paths) => paths.length > 1)
    .map((paths) => ({
      code: 'loaded_twice',
      paths,
      message: `${paths.join(' and ')} are the same text, and each is loaded and paid for.`,
      remedy: 'Remove all but one.',
    }));
}

function findMissingInstructions(agent: InstructionAgent, files: InstructionFile[]): ConflictFinding[] {
  const agentLoads = files.filter(({ path }) => !path.startsWith(HOME_PREFIX)).map((file) => file.loads[agent]!);
  if (agentLoads.some((cell) => (cell.scope === '.' && cell.status !== 'ignored') || isLoadedAtStart(cell))) return [];
  const paths = files.filter((file) => isMainFile(file.path) && file.digest).map((file) => file.path);
  if (paths.length === 0) return [];
  const message = `The project's rules in ${paths.join(' and ')} are not read, and no other file takes their place.`;
  return [
    {
      code: 'no_instructions',
      paths,
      message,
      remedy: "Add a link under the agent's own file name, such as AGENTS.md or GEMINI.md.",
    },
  ];
}

/** Finds agents that load different root files, none of which imports or links to the others. */
function findDivergedAgents(agents: AgentInstructions[], files: InstructionFile[]): InstructionConflict[] {
  const mainFiles = files.filter((file) => isMainFile(file.path));
  const agentDigests = agents.map(({ agent }) => {
    const digests = mainFiles.filter((file) => isLoadedAtStart(file.loads[agent]!)).map((file) => file.digest);
    return { agent, digests };
  });
  const divergedAgents = agentDigests.filter(({ digests }) =>
    agentDigests.some(
      (other) =>
        digests.length > 0 && other.digests.length > 0 && !other.digests.some((digest) => digests.includes(digest)),
    ),
  );
  if (divergedAgents.length === 0) return [];
  const paths = mainFiles
    .filter((file) => divergedAgents.some(({ agent }) => isLoadedAtStart(file.loads[agent]!)))
    .map((file) => file.path);
  return [
    {
      code: 'diverged',
      agents: divergedAgents.map(({ agent }) => agent),
      paths,
      message: `${paths.join(' and ')} differ, so these agents follow different rules.`,
      remedy: SHARED_RULES_REMEDY,
    },
  ];
}

function isMainFile(path: string): boolean {
  return posix.dirname(path) === '.' && /^(?:AGENTS|CLAUDE|GEMINI)\.md$/.test(path);
}
