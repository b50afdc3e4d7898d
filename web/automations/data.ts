import type { UseQueryResult } from '@tanstack/react-query';
import type { AutomationKind, AutomationSummary } from '../../src/contracts/automation.ts';
import { type ApiClient, type ResponseData, readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { navigate, type Route } from '../shell/router.ts';

export type Catalog = ResponseData<ApiClient['automations']['definitions']['$get']>;

export const RUN_VIEW_PREFIX = 'run-';
export const TAB_BY_KIND = {
  workflow: 'workflows',
  agent: 'schedules',
  schedule: 'schedules',
  evaluation: 'evaluations',
};

export function useCatalog(): UseQueryResult<Catalog> {
  return useApiQuery(['automation', 'definitions'], (api) => readJson(api.automations.definitions.$get()));
}

export function useAutomationRuns(kind: AutomationKind): AutomationSummary[] {
  return (
    useApiQuery(['automation', 'runs', kind], (api) => readJson(api.automations.runs.$get({ query: { kind } }))).data ??
    []
  );
}

export function getAutomationRunRoute(id: string): Partial<Route> {
  return { screen: 'automations', view: RUN_VIEW_PREFIX + id };
}

/** Navigates to the automation run that `call` started. */
export async function openStartedRun(call: Promise<{ json(): Promise<{ id: string }> }>): Promise<void> {
  navigate(getAutomationRunRoute((await readJson(call)).id));
}
