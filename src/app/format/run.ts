import { formatCount, formatReportedCount, formatUsageCost, formatPlural } from '../../contracts/text/format.ts';
import { formatCommandSummary } from '../../contracts/commands.ts';
import { addUsage, EMPTY_USAGE, type Usage } from '../../contracts/model.ts';
import type { Run, Verification } from '../../contracts/records.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';

import type { App } from '../app.ts';
import type { FileDiff } from '../threads/diffs.ts';
import { formatTable } from './table.ts';
import { formatCacheEvidence } from './request.ts';
import { formatRebuild } from './waybill.ts';

const MAX_LISTED_PATHS = 12;
const MAX_VERIFY_OUTPUT_LINES = 30;

/**
 * Formats a run's evidence: its changed files, the verify command's result, and the usage that the provider reported.
 */
export function formatEvidence(run: Run): string[] {
  const { changed_files: changes, verify, rebuild } = run.evidence;
  const getChangedPaths = (by: string): string[] => [
    ...new Set(changes.filter((change) => change.by === by).map((change) => change.path)),
  ];
  return [
    ...formatPathList('Edited', getChangedPaths('tool')),
    ...formatPathList('Also changed during the run', getChangedPaths('other')),
    ...formatPathList('Changed by the verify command', getChangedPaths('verify')),
    ...(verify ? [formatVerification(verify)] : []),
    ...(run.evidence.commands ? [formatCommandSummary(run.evidence.commands)] : []),
    ...(rebuild ? [`The context was rewritten: ${formatRebuild(rebuild)}`] : []),
    ...formatCacheEvidence(run.evidence),
    ...(run.usage.requests > 0 ? [formatUsage(run.usage)] : []),
  ];
}

/** Formats a run's evidence, preceded by the last output lines of a failed verify command. */
export function formatRunResult(app: App, run: Run): string[] {
  const { verify } = run.evidence;
  const output =
    verify?.status === 'failed' && verify.output ? app.store.bodies.getText(run.thread, verify.output).trimEnd() : '';
  return [...(output ? output.split('\n').slice(-MAX_VERIFY_OUTPUT_LINES) : []), ...formatEvidence(run)];
}

export function formatUsage(usage: Usage): string {
  const cache = [
    usage.cache_read_tokens === null ? '' : `${formatCount(usage.cache_read_tokens)} from cache`,
    usage.cache_write_tokens ? `${formatCount(usage.cache_write_tokens)} written to it` : '',
  ].filter(Boolean);
  const input = `${formatReportedCount(usage.input_tokens)} tokens in${cache.length > 0 ? ` (${cache.join(', ')})` : ''}`;
  return `Reported: ${input}, ${formatReportedCount(usage.output_tokens)} out · ${formatPlural(usage.requests, 'request')} · cost ${formatUsageCost(usage)}`;
}

/** Sums the usage of `runs`. If only some of them are priced, the cost is their sum, marked as a lower bound. */
export function sumRunUsage(runs: Run[]): Usage {
  const total = runs.map((run) => run.usage).reduce(addUsage, EMPTY_USAGE);
  const knownCosts = runs.flatMap(({ usage }) => usage.cost_usd ?? []);
  if (total.cost_usd !== null || knownCosts.length === 0) return total;
  return { ...total, cost_usd: knownCosts.reduce((sum, cost) => sum + cost), incomplete: true };
}

export function formatRuns(runs: Run[]): string[] {
  if (runs.length === 0) return ['This thread has no run yet.'];
  const rows = runs.map(({ number, id, status, usage, evidence, kind, prompt }) => [
    String(number),
    id,
    evidence.undone ? 'undone' : status,
    formatReportedCount(usage.input_tokens),
    formatReportedCount(usage.cache_read_tokens),
    formatReportedCount(usage.output_tokens),
    usage.requests > 0 ? formatUsageCost(usage) : '',
    kind === 'compact' ? '(compaction)' : prompt.slice(0, 50).split('\n', 1).join(''),
  ]);
  return [
    ...formatTable([['#', 'RUN', 'STATUS', 'IN', 'CACHED', 'OUT', 'COST', 'PROMPT'], ...rows], [0, 3, 4, 5, 6]),
    `Thread total. ${formatUsage(sumRunUsage(runs))}`,
  ];
}

export function formatDiffs(diffs: FileDiff[]): string[] {
  if (diffs.length === 0) return ['No changes.'];
  return diffs.map(({ path, status, diff, hidden }) =>
    hidden || !diff ? `${escapeSingleLine(path)} was ${status}. ${hidden ?? ''}`.trimEnd() : diff.replace(/\n$/, ''),
  );
}

export function formatPathList(label: string, paths: string[]): string[] {
  if (paths.length === 0) return [];
  const overflowText = paths.length > MAX_LISTED_PATHS ? `, and ${paths.length - MAX_LISTED_PATHS} more` : '';
  return [`${label}: ${paths.slice(0, MAX_LISTED_PATHS).map(escapeSingleLine).join(', ')}${overflowText}`];
}

function formatVerification({ command, status, exit_code }: Verification): string {
  if (status === 'passed' || status === 'failed')
    return `Verify ${status} (exit code ${exit_code ?? 'none'}): ${escapeSingleLine(command)}`;
  if (status === 'unverified') return `Not verified: ${escapeSingleLine(command)} has not passed on the changed files.`;
  return `Not verified, because the command was ${status === 'denied' ? 'not approved' : 'not trusted'}: ${escapeSingleLine(command)}`;
}
