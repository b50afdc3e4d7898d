import type { AutomationHost } from '../../automation/host.ts';
import { loadProjectSettings } from '../../config/project.ts';
import { loadUserSettings } from '../../config/user.ts';
import { findRouteProblem } from '../../providers/catalog.ts';
import { submitPrompt } from '../admission/submit.ts';
import type { App } from '../app.ts';
import { withNewWorktree } from '../threads/worktree-lock.ts';
import { type ProjectLocation, getThreadLocation, getProjectLocation } from '../project/location.ts';
import { previewDraft } from '../context/preview.ts';
import { loadCommandContext } from '../wiring/run-context.ts';
import { findModelRoute, createRunnerSpec } from '../wiring/runners.ts';
import { resolveRunConfig, NO_MODEL_BLOCKER, type RunConfigRequest } from '../admission/run-config.ts';
import { isTrusted } from '../project/trust.ts';
import { discardIdleWorktree } from '../threads/worktrees.ts';

/**
 * Creates the automation host of a project. Paths in definitions are relative to the project root, not to the current
 * directory.
 */
export function createAutomationHost(app: App, location: ProjectLocation): AutomationHost {
  const { threads } = app.store;
  const { project, workspace } = location;
  const locateThread = (thread: string): ProjectLocation =>
    getThreadLocation(getProjectLocation(app, project.id), threads.require(thread));
  return {
    store: app.store,
    queue: app.queue,
    project,
    home: workspace.root,
    isTrusted: (trustRequest) => isTrusted(app, project.id, trustRequest),
    loadVerifyCommand: async () => (await loadProjectSettings(workspace)).verify,
    async setup(draft) {
      const [user, settings] = await Promise.all([loadUserSettings(app.env), loadProjectSettings(workspace)]);
      const request: RunConfigRequest = {
        location,
        user,
        project: settings,
        thread: {},
        draft,
        limits: {},
        probe: true,
      };
      const { agent, mode, runner, model, blockers } = await resolveRunConfig(app, request);
      if (runner === null) return { agent, mode, blocker: NO_MODEL_BLOCKER };
      createRunnerSpec(app.env, user, runner, model);
      const route = findModelRoute(user, { runner, model })?.route;
      const routeBlocker = route && findRouteProblem(route, app.env);
      return { agent, mode, blocker: blockers[0] ?? routeBlocker ?? undefined };
    },
    submitPrompt: async (thread, draft, options) => submitPrompt(app, locateThread(thread), draft, options),
    preview: async (thread, draft, signal) =>
      (await previewDraft(app, locateThread(thread), draft, { signal })).waybill,
    loadCommandContext: async (thread) => loadCommandContext(app, locateThread(thread), thread),
    addWorktree: (id) => withNewWorktree(app, threads.require(id), (worktree) => void threads.update(id, { worktree })),
    removeWorktree: async (id) => void (await discardIdleWorktree(app, threads.require(id), true)),
  };
}
