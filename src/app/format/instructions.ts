import { formatBytes, formatPlural } from '../../contracts/text/format.ts';
import type { AgentInstructions, EffectiveInstructions, InstructionFile } from '../../contracts/instructions.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { formatShortDigest } from '../../contracts/text/labels.ts';
import { indentLines, formatTable } from './table.ts';

/** Formats a table of files by agent or, if `report` has one agent, the load reason of each file. */
export function formatInstructions(report: EffectiveInstructions): string[] {
  const { agents, files, folder: directory } = report;
  const singleAgent = agents.length === 1 ? agents[0] : undefined;
  const title = `Effective Instructions${singleAgent ? ` for ${singleAgent.name}` : ''}${directory === '.' ? '' : `, started in ${directory}`}`;
  const emptyLines = ['This project has no instruction files. Most agents read an AGENTS.md in its root.'];
  const sections = [
    [title],
    files.length === 0 ? emptyLines : singleAgent ? formatLoadReasons(singleAgent, files) : formatFileMatrix(report),
    formatConflicts(report),
    singleAgent ? formatAgentDetails(singleAgent) : formatOverview(agents),
    [formatSearchBounds(report)],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]))
    .map(escapeSingleLine);
}

function formatFileMatrix({ agents, files }: EffectiveInstructions): string[] {
  const formatCell = (file: InstructionFile, { agent }: AgentInstructions) => {
    const { status, code } = file.loads[agent]!;
    if (status === 'ignored') return '-';
    return code === 'duplicate' ? code : status;
  };
  return formatTable([
    ['File', ...agents.map(({ agent }) => agent)],
    ...files.map((file) => [formatFileName(file), ...agents.map((agent) => formatCell(file, agent))]),
    ['Loaded at the start', ...agents.map((agent) => formatBytes(agent.loaded_bytes))],
  ]);
}

function formatLoadReasons(
  { agent, order, counts, loaded_bytes, cap_bytes }: AgentInstructions,
  files: InstructionFile[],
): string[] {
  const indexByPath = new Map(order.map((path, index) => [path, index]));
  const getLoadIndex = (file: InstructionFile) => indexByPath.get(file.path) ?? order.length;
  const rows = files
    .toSorted((a, b) => getLoadIndex(a) - getLoadIndex(b))
    .map((file) => {
      const { status, reason } = file.loads[agent]!;
      return [status, formatFileName(file), file.bytes === null ? '' : formatBytes(file.bytes), reason];
    });
  const statusCounts = Object.entries(counts).flatMap(([status, count]) => (count > 0 ? [`${count} ${status}`] : []));
  const limitText = cap_bytes === null ? '' : `, of at most ${formatBytes(cap_bytes)}`;
  return [
    ...indentLines(formatTable(rows, [2])),
    `${statusCounts.join(', ')}. ${formatBytes(loaded_bytes)} loaded at the start${limitText}.`,
  ];
}

function formatConflicts(report: EffectiveInstructions): string[] {
  if (report.conflicts.length === 0) return [];
  const lines = report.conflicts.flatMap(({ agents, message, remedy }) => [
    `${agents.join(', ')}: ${message}`,
    `  ${remedy}`,
  ]);
  return [formatPlural(report.conflicts.length, 'conflict'), ...indentLines(lines)];
}

function formatAgentDetails({ precedence, facts, uncertainties, not_inspected }: AgentInstructions): string[] {
  const release = facts.version ? ` for release ${facts.version}` : '';
  const checked = `${facts.basis}${release}, on ${facts.checked_on}${facts.stale ? ' (stale)' : ''}`;
  return formatTable([
    ['Order', precedence],
    ...uncertainties.map((text, index) => [index === 0 ? 'Uncertain' : '', text]),
    ...(not_inspected.length > 0 ? [['Not inspected', not_inspected.join(', ')]] : []),
    ...(facts.checked_on ? [['Facts', checked]] : []),
  ]);
}

function formatOverview(agents: AgentInstructions[]): string[] {
  const stale = agents.filter(({ facts }) => facts.stale).map(({ agent, facts }) => `${agent} (${facts.checked_on})`);
  return [
    "Agents' private homes, such as ~/.codex and ~/.claude, were not inspected, and can change this.",
    ...(stale.length > 0 ? [`What Waybill knows of these is stale: ${stale.join(', ')}.`] : []),
    'For one agent, with its reasons and order: waybill instructions --agent NAME',
  ];
}

function formatSearchBounds({
  bounds: { folders_searched, max_folders, max_rule_files, truncated },
  digest,
}: EffectiveInstructions): string {
  const truncationText = ` Some files were left out: the limits are ${max_folders} directories, and ${max_rule_files} entries in a rules directory.`;
  return `Searched ${formatPlural(folders_searched, 'directory', 'directories')}.${truncated ? truncationText : ''} Digest ${formatShortDigest(digest)}.`;
}

function formatFileName({ path, link_to }: InstructionFile): string {
  return link_to ? `${path} -> ${link_to}` : path;
}
