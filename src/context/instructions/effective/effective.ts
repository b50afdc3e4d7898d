import { posix } from 'node:path';
import { findClosestMatch } from '../../../util/closest-match.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import {
  INSTRUCTION_AGENTS,
  type AgentRulesProvenance,
  type AgentInstructions,
  type EffectiveInstructions,
  type InstructionAgent,
  type InstructionFile,
} from '../../../contracts/instructions.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import { HOME_PREFIX, type Digest } from '../../../contracts/waybill.ts';
import { computeDigest } from '../../../util/digest.ts';
import { resolveConfinedPath } from '../../../workspace/fs/paths.ts';
import { collectAncestorDirectories } from '../../../workspace/fs/ancestors.ts';
import { RULE_FILE_NAMES } from '../rules/discovery.ts';
import { createPersonalReader } from '../rules/reader.ts';
import { AGENT_RULES } from './agent-rules.ts';
import { BUILTIN_AGENT_RULES, resolveBuiltinLoads } from './builtin-agent.ts';
import { findConflicts } from './conflicts.ts';
import { resolveExternalAgentLoads } from './external-agents.ts';
import {
  createFullScan,
  createInstructionLoad,
  isLoadedAtStart,
  createRootScan,
  type InstructionLoadMap,
  type InstructionScan,
} from './scan.ts';

export interface InstructionOptions {
  /** One agent instead of all. */
  agent?: string;
  /** The start directory of external agents: absolute or project-relative. Defaults to the root. */
  folder?: string;
  /** The selected paths, which determine the nested rules that the builtin runner loads. */
  selectedPaths?: string[];
  now?: number;
}

/**
 * Reports which agent loads which of the project's files. It reads only the workspace and the personal files in
 * `WAYBILL_HOME`, and modifies nothing.
 */
export async function resolveEffectiveInstructions(
  scope: WorkspaceContext,
  options: InstructionOptions,
): Promise<EffectiveInstructions> {
  const { selectedPaths = [], now = Date.now() } = options;
  const requestedAgents = options.agent === undefined ? [...INSTRUCTION_AGENTS] : [requireAgentId(options.agent)];
  const directory = resolveStartDirectory(scope, options.folder ?? '.');
  const scan = await createFullScan(scope, directory);
  for (const ancestor of collectAncestorDirectories(selectedPaths)) {
    if (RULE_FILE_NAMES.some((name) => scan.reader.has(`${ancestor}/${name}`))) scan.searchedDirectories.add(ancestor);
  }

  // Every agent is evaluated even if only one is requested, since its report includes the files that only other agents
  // read.
  const loads = new Map<InstructionAgent, InstructionLoadMap>();
  for (const agent of INSTRUCTION_AGENTS) {
    loads.set(
      agent,
      await (agent === 'builtin'
        ? resolveBuiltinLoads(scan, selectedPaths)
        : resolveExternalAgentLoads(scan, AGENT_RULES[agent])),
    );
  }
  const paths = [...new Set([...loads.values()].flatMap((agentLoads) => [...agentLoads.keys()]))].sort(
    compareByDirectory,
  );
  const files: InstructionFile[] = [];
  for (const path of paths) files.push(await buildFileRow(scan, path, requestedAgents, loads));
  const agents = requestedAgents.map((agent) => buildAgentColumn(agent, loads.get(agent)!, files, now));

  return {
    digest: computeDigest(JSON.stringify([directory, files.filter(({ path }) => !path.startsWith(HOME_PREFIX))])),
    workspace: scope.workspace,
    folder: directory,
    scanned_at: new Date(now).toISOString(),
    bounds: {
      files_listed: scan.files.length,
      folders_searched: scan.searchedDirectories.size,
      max_folders: LIMITS.instructionDirectories,
      max_rule_files: LIMITS.instructionRuleFiles,
      max_file_bytes: LIMITS.fileOnDiskBytes,
      truncated: scan.truncated,
    },
    agents,
    files,
    conflicts: findConflicts(agents, files),
  };
}

export interface NativeFiles {
  /** Source digests, by path. */
  whole: Record<string, Digest>;
  other: { path: string; reason: string }[];
}

/**
 * Finds the files that an external `agent` is certain to load in full when it starts in the workspace root (`whole`),
 * and those that it truncates or may not load (`other`). Waybill does not send the files in `whole`, so any uncertain
 * file goes in `other`. Loading rules that are `confirmed`, by the running release or by the agent's own report, never
 * become stale. `gateOpen` means that the agent is known to trust the directory.
 */
export async function findNativeFiles(
  scope: WorkspaceContext,
  agent: string,
  options: { confirmed?: boolean; now?: number; gateOpen?: boolean } = {},
): Promise<NativeFiles> {
  const native: NativeFiles = { whole: {}, other: [] };
  const id = findAgentId(agent);
  if (!id || id === 'builtin') return native;
  const rules = AGENT_RULES[id];
  const stale = !options.confirmed && isStale(rules.facts, options.now ?? Date.now());
  const gate = options.gateOpen ? undefined : rules.gate;
  const uncertaintyReason = stale ? `What ${rules.name} loads was last checked on ${rules.facts.checked_on}.` : gate;

  const scan = createRootScan(scope);
  const loads = await resolveExternalAgentLoads(scan, rules);
  const fallbackReason = rules.fallbackGate?.first.some(scan.reader.has) ? undefined : rules.fallbackGate?.reason;
  for (const [path, outcome] of loads) {
    if (!isLoadedAtStart(outcome) && outcome.status !== 'uncertain') continue;
    const file = await scan.reader.read(path);
    const isLoadedUnmodified = outcome.status === 'included' && [null, 'import', 'configured'].includes(outcome.code);
    const reason = isLoadedUnmodified ? (uncertaintyReason ?? fallbackReason) : outcome.reason;
    if (reason !== undefined || !file.ok) native.other.push({ path, reason: reason ?? outcome.reason });
    else native.whole[file.path] = file.digest;
  }
  return native;
}

async function buildFileRow(
  scan: InstructionScan,
  path: string,
  agents: InstructionAgent[],
  loads: Map<InstructionAgent, InstructionLoadMap>,
): Promise<InstructionFile> {
  const isOutsideWorkspace = /^(?:[/~]|\.\.\/|\w:\/)/.test(path);
  const isPersonal = path.startsWith(HOME_PREFIX);
  const reader = isPersonal ? createPersonalReader(scan.scope) : scan.reader;
  const file = isOutsideWorkspace ? null : await reader?.read(path.slice(reader.prefix.length));
  const ignored = createInstructionLoad('ignored', null, 'The agent does not look for this file.');
  return {
    path,
    bytes: file?.size ?? null,
    digest: file?.ok ? file.digest : null,
    link_to: file && !isPersonal && file.path !== path ? file.path : null,
    loads: Object.fromEntries(agents.map((agent) => [agent, loads.get(agent)!.get(path) ?? ignored])),
  };
}

function buildAgentColumn(
  agent: InstructionAgent,
  loads: InstructionLoadMap,
  files: InstructionFile[],
  now: number,
): AgentInstructions {
  const rules = agent === 'builtin' ? BUILTIN_AGENT_RULES : AGENT_RULES[agent];
  const counts = { included: 0, partial: 0, conditional: 0, uncertain: 0, omitted: 0, ignored: 0 };
  for (const file of files) counts[file.loads[agent]!.status] += 1;
  const startupLoads = [...loads].filter(([, outcome]) => isLoadedAtStart(outcome));
  return {
    agent,
    name: rules.name,
    facts: { ...rules.facts, stale: isStale(rules.facts, now) },
    precedence: rules.precedence,
    order: startupLoads.map(([path]) => path),
    counts,
    loaded_bytes: startupLoads.reduce((sum, [, outcome]) => sum + outcome.loaded_bytes, 0),
    cap_bytes: rules.capBytes ?? null,
    uncertainties: rules.gate ? [rules.gate, ...rules.uncertainties] : rules.uncertainties,
    not_inspected: rules.notInspected,
  };
}

function isStale({ checked_on }: Pick<AgentRulesProvenance, 'checked_on'>, now: number): boolean {
  return checked_on !== null && now - Date.parse(checked_on) > LIMITS.agentRulesMaxAgeMs;
}

/** Returns the agent ID for `name`, which may also be the name of the agent's program. */
function findAgentId(name: string): InstructionAgent | undefined {
  const normalizedName = name
    .toLowerCase()
    .replace(/-(?:agent-acp|code|cli)$/, '')
    .replace(/^waybill$/, 'builtin');
  return INSTRUCTION_AGENTS.find((agent) => agent === normalizedName);
}

function requireAgentId(name: string): InstructionAgent {
  const agent = findAgentId(name);
  if (agent) return agent;
  const suggestion = findClosestMatch(name, INSTRUCTION_AGENTS);
  const remedy = suggestion ? `Did you mean ${suggestion}?` : `It knows ${INSTRUCTION_AGENTS.join(', ')}.`;
  throw createUsageError('unknown_agent', `Waybill does not know which files ${name} loads.`, remedy);
}

function resolveStartDirectory({ workspace }: WorkspaceContext, directory: string): string {
  if (directory === '.' || directory === workspace.root) return '.';
  const resolved = resolveConfinedPath(workspace, directory);
  if (!resolved.ok) throw createUsageError(resolved.omission.code, resolved.omission.message, resolved.omission.remedy);
  return resolved.path || '.';
}

/** Compares two paths so that a directory's own files precede those of its subdirectories. */
function compareByDirectory(a: string, b: string): number {
  const [first, second] = [a, b].map((path) =>
    path.startsWith(HOME_PREFIX) ? `\0\0${path}` : `${path.includes('/') ? posix.dirname(path) : ''}\0${path}`,
  );
  return first! < second! ? -1 : 1;
}
