import { VERSION } from '../../util/installation.ts';
import { loadUserSettings } from '../../config/user.ts';
import type { ModelInfo } from '../../contracts/model.ts';
import type { Project, Run } from '../../contracts/records.ts';
import { openModel } from '../../providers/open-model.ts';
import { getApprovalWaitTimes, type Counts, countProjectRecords } from '../../store/statistics.ts';
import type { App } from '../app.ts';
import { findModelRoute, hasRoutePrefix } from '../wiring/runners.ts';

const MAX_ERROR_CODES = 32;

/** A sum over the runs that reported the metric. `value` is null, never zero, if none did. */
interface UsageMetric {
  value: number | null;
  runs_known: number;
  runs_unknown: number;
}

type Distribution = { samples: number; median: number | null; p95: number | null };
const USAGE_METRICS = [
  'input_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'output_tokens',
  'cost_usd',
  'cache_savings_usd',
] as const;

/** Contains only numbers and Waybill's own labels: no user names, paths or text. */
export interface EvidenceReport {
  waybill: string;
  generated_at: string;
  project: string;
  threads: Counts;
  messages: Counts;
  runs: {
    outcomes: Counts;
    modes: Counts;
    sources: Counts;
    errors: Counts;
    verify: Counts;
    changed_files: number;
    undone: number;
    rebuilds: number;
  };
  durations_ms: { run: Distribution; queue: Distribution; approval: Distribution };
  approvals: { kinds: Counts; outcomes: Counts };
  relay: { outcomes: Counts };
  usage: Record<(typeof USAGE_METRICS)[number], UsageMetric>;
}

/** Builds the report from the local store only. */
export async function buildEvidenceReport(app: App, project: Project): Promise<EvidenceReport> {
  const { db, runs: allRuns } = app.store;
  const { threads, messages, approvalKinds, approvalOutcomes } = countProjectRecords(db, project.id);
  const runs: EvidenceReport['runs'] = {
    outcomes: {},
    modes: {},
    sources: {},
    errors: {},
    verify: {},
    changed_files: 0,
    undone: 0,
    rebuilds: 0,
  };
  const relay: EvidenceReport['relay'] = { outcomes: {} };
  const usage = Object.fromEntries(
    USAGE_METRICS.map((name) => [name, { value: null, runs_known: 0, runs_unknown: 0 }]),
  ) as EvidenceReport['usage'];
  const durations = { run: [] as number[], queue: [] as number[] };
  const getPrice = await createPriceLookup(app);

  for (const run of allRuns.iterateByProject(project.id)) {
    countRun(runs, run);
    if (run.source.type === 'relay') incrementCount(relay.outcomes, run.status);
    if (run.started_at !== null) durations.queue.push(run.started_at - run.created_at);
    if (run.started_at !== null && run.ended_at !== null && run.status !== 'interrupted')
      durations.run.push(run.ended_at - run.started_at);
    if (run.usage.requests === 0) continue;
    const metrics = { ...run.usage, cache_savings_usd: computeCacheSavings(run, await getPrice(run)) };
    for (const name of USAGE_METRICS) addToMetric(usage[name], metrics[name]);
  }
  return {
    waybill: VERSION,
    generated_at: new Date(app.store.now()).toISOString(),
    project: project.id,
    threads,
    messages,
    runs,
    durations_ms: {
      run: computeDistribution(durations.run),
      queue: computeDistribution(durations.queue),
      approval: computeDistribution(getApprovalWaitTimes(db, project.id)),
    },
    approvals: { kinds: approvalKinds, outcomes: approvalOutcomes },
    relay,
    usage,
  };
}

function countRun(runs: EvidenceReport['runs'], { status, mode, source, error, evidence }: Run): void {
  incrementCount(runs.outcomes, status);
  incrementCount(runs.modes, mode);
  incrementCount(runs.sources, source.type);
  if (error)
    incrementCount(
      runs.errors,
      error.code in runs.errors || Object.keys(runs.errors).length < MAX_ERROR_CODES ? error.code : 'other',
    );
  if (evidence.verify) incrementCount(runs.verify, evidence.verify.status);
  runs.changed_files += new Set(evidence.changed_files.map(({ path }) => path)).size;
  runs.undone += Number(evidence.undone);
  runs.rebuilds += Number(evidence.rebuild !== null);
}

function incrementCount(counts: Counts, key: string): void {
  counts[key] = (counts[key] ?? 0) + 1;
}

function addToMetric(metric: UsageMetric, value: number | null): void {
  if (value === null) metric.runs_unknown++;
  else Object.assign(metric, { value: (metric.value ?? 0) + value, runs_known: metric.runs_known + 1 });
}

/** Returns the savings from cache reads minus the extra cost of cache writes, at current prices. */
function computeCacheSavings({ usage }: Run, price: ModelInfo['price']): number | null {
  if (!price || usage.cache_read_tokens === null) return null;
  return (
    (usage.cache_read_tokens * (price.input - price.cacheRead) -
      (usage.cache_write_tokens ?? 0) * (price.cacheWrite - price.input)) /
    1e6
  );
}

async function createPriceLookup({ env }: App): Promise<(run: Run) => Promise<ModelInfo['price']>> {
  const user = await loadUserSettings(env);
  const prices = new Map<string, ModelInfo['price']>();
  return async ({ runner, model: name }) => {
    const target = name && hasRoutePrefix(user, name) && findModelRoute(user, { runner, model: name });
    if (!target) return null;
    if (!prices.has(name)) {
      const { route, model } = target;
      prices.set(name, (await openModel(route, model, { env, probe: false })).facts.price);
    }
    return prices.get(name) ?? null;
  };
}

function computeDistribution(values: number[]): Distribution {
  const sorted = values.toSorted((a, b) => a - b);
  const getQuantile = (fraction: number): number | null => sorted[Math.ceil(sorted.length * fraction) - 1] ?? null;
  return { samples: sorted.length, median: getQuantile(0.5), p95: getQuantile(0.95) };
}
