// Lists a project's definitions for the front ends. An invalid file is listed with its problem.
import { type Definition, listDefinitions } from '../config/definitions.ts';
import type {
  DefinitionEntry,
  EvaluationEntry,
  Schedule,
  ScheduleEntry,
  WorkflowEntry,
} from '../contracts/automation.ts';
import { convertErrorToProblem } from '../contracts/errors.ts';
import { EVALUATIONS, SCHEDULES, WORKFLOWS } from './definitions.ts';
import type { AutomationHost } from './host.ts';
import { assertCanEnable } from './lifecycle.ts';
import { buildAutomationSummary } from './report.ts';
import { planSchedule } from './schedule/plan.ts';
import { getNextTimes } from './schedule/times.ts';

const NEXT_TIME_COUNT = 3;
const MAX_PAST_FIRINGS = 10;

export async function listWorkflows(origin: string): Promise<WorkflowEntry[]> {
  return (await listDefinitions(origin, WORKFLOWS)).map((definition) => {
    const { inputs = {}, steps = [] } = 'value' in definition ? definition.value : {};
    return {
      ...toDefinitionEntry(definition),
      inputs,
      steps: steps.map(({ id, type, needs }) => ({ id, type, needs })),
    };
  });
}

export async function listEvaluations(origin: string): Promise<EvaluationEntry[]> {
  return (await listDefinitions(origin, EVALUATIONS)).map((definition) => ({
    ...toDefinitionEntry(definition),
    cases: 'value' in definition ? definition.value.cases.length : 0,
  }));
}

/** Lists the schedules. An enabled schedule stays listed after its file is deleted, so that it can be disabled. */
export async function listSchedules(host: AutomationHost): Promise<ScheduleEntry[]> {
  const definitions = await listDefinitions(host.project.root, SCHEDULES);
  for (const { project, id } of host.store.schedules.listEnabled()) {
    if (project !== host.project.id || definitions.some((definition) => definition.id === id)) continue;
    const path = `.waybill/${SCHEDULES.directory}/${id}.toml`;
    const remedy = `Restore the file, or run: waybill schedule disable ${id}`;
    definitions.push({
      id,
      path,
      text: '',
      problem: { code: 'missing', message: `${path} no longer exists.`, remedy },
    });
  }
  return Promise.all(definitions.map((definition) => buildScheduleEntry(host, definition)));
}

async function buildScheduleEntry(host: AutomationHost, definition: Definition<Schedule>): Promise<ScheduleEntry> {
  const { store } = host;
  const ref = { project: host.project.id, id: definition.id };
  const enabled = store.schedules.get(ref);
  const firings = store.schedules.listFirings(ref, MAX_PAST_FIRINGS).map((firing) => {
    const run = store.automations.get(firing.run ?? '');
    return { ...firing, status: run ? buildAutomationSummary(store, run).status : null };
  });
  const entry: ScheduleEntry = {
    ...toDefinitionEntry(definition),
    state: enabled ? 'changed' : 'disabled',
    digest: null,
    timing: null,
    start: null,
    next: [],
    firings,
  };
  if (!('value' in definition)) return entry;

  const { cron, timezone, overlap, missed, start } = definition.value;
  const timing = { cron, timezone, overlap, missed };
  Object.assign(entry, { timing, start, next: getNextTimes(timing, store.now(), NEXT_TIME_COUNT) });
  try {
    const { digest, ...planned } = await planSchedule(host, definition);
    entry.digest = digest;
    if (enabled?.digest === digest) entry.state = 'enabled';
    assertCanEnable(host, planned);
  } catch (error) {
    entry.problem = convertErrorToProblem(error);
  }
  return entry;
}

function toDefinitionEntry(definition: Definition<{ description?: string }>): DefinitionEntry {
  const { id, path } = definition;
  return 'value' in definition
    ? { id, path, description: definition.value.description ?? null, problem: null }
    : { id, path, description: null, problem: definition.problem };
}
