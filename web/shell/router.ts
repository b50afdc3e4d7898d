import { useSyncExternalStore } from 'react';
import { createStore, useStore } from '../lib/store.ts';

/** A parsed URL of the form `/web/SCREEN[/THREAD[/runs/NUMBER]]?project=ID&view=NAME`. */
export interface Route {
  screen: string;
  project: string;
  thread?: string;
  run?: number;
  /** The number of one of the run's requests. */
  request?: number;
  /** Screen-specific state, such as the selected tab. */
  view?: string;
}

let defaultProject = '';
const routeStore = createStore<Route>({ screen: 'work', project: '' });

/** Starts tracking the URL. `project` is the default for URLs without a `project` parameter. */
export function startRouter(project: string): void {
  defaultProject = project;
  routeStore.set(parseRoute(location));
  window.addEventListener('popstate', () => routeStore.set(parseRoute(location)));
}

export const getCurrentRoute: () => Route = routeStore.get;

export const subscribeToRoute: (listener: () => void) => () => void = routeStore.subscribe;

export function useRoute(): Route {
  return useStore(routeStore);
}

export function useProject(): string {
  return useSyncExternalStore(routeStore.subscribe, () => routeStore.get().project);
}

/** Builds the URL of `to`. `screen` and `project` default to the current ones; `thread`, `run` and `view` do not. */
export function buildHref(to: Partial<Route>): string {
  const { screen = routeStore.get().screen, project = routeStore.get().project, thread, run, request, view } = to;
  const path = [screen, thread, thread && run && `runs/${run}`].filter(Boolean).join('/');
  return `/web/${path}?${new URLSearchParams({ project, ...(view && { view }), ...(request && { request: String(request) }) })}`;
}

export function navigate(to: Partial<Route>, mode: 'push' | 'replace' = 'push'): void {
  const href = buildHref(to);
  if (href === location.pathname + location.search) return;
  history[mode === 'push' ? 'pushState' : 'replaceState'](null, '', href);
  routeStore.set(parseRoute(location));
}

function parseRoute({ pathname, search }: Location): Route {
  const [, , screen, thread, , run] = pathname.split('/');
  const query = new URLSearchParams(search);
  return {
    screen: screen || 'work',
    project: query.get('project') || defaultProject,
    thread: thread || undefined,
    run: Number(run) || undefined,
    request: Number(query.get('request')) || undefined,
    view: query.get('view') ?? undefined,
  };
}
