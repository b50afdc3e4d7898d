import { hasAgent, listAgents, loadAgent } from '../../config/agents.ts';
import { loadUserSettings } from '../../config/user.ts';
import type { Effort } from '../../contracts/effort.ts';
import type { RunLimits, ThreadSettings } from '../../contracts/records.ts';
import type { Tier } from '../../contracts/selection.ts';
import { isModeAboveAsk, type Mode } from '../../contracts/mode.ts';
import type { AgentSettings, ProjectSettings, UserSettings } from '../../contracts/settings.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import { findDefaultHostedModel, findDefaultOllamaModel } from '../../providers/catalog.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';
import { BUILTIN_RUNNER, listInstalledRunners, hasRoutePrefix, createUnknownNameError } from '../wiring/runners.ts';
import { trustRequests, isTrusted } from '../project/trust.ts';
import { getConfiguredEffort } from './effort.ts';

/** The agent, runner, model and settings that a draft would run with. */
export interface RunConfig {
  agent: AgentSettings | null;
  /** Null when no model or agent can be found. */
  runner: string | null;
  model: string | null;
  /** Whether Waybill selected the runner and model automatically, because none was configured. */
  found: boolean;
  mode: Mode;
  /** The requested reasoning effort, if any. */
  effort: Effort | undefined;
  tier: Tier;
  budget: number;
  limits: RunLimits;
  blockers: Blocker[];
  remarks: string[];
}

export interface RunConfigRequest {
  location: ProjectLocation;
  user: UserSettings;
  project: ProjectSettings;
  thread: ThreadSettings;
  draft: ThreadSettings;
  limits: RunLimits;
  /** Whether to check for a running local Ollama server. */
  probe: boolean;
}

export const NO_MODEL_BLOCKER: Blocker = {
  code: 'no_model',
  message: 'No model is set up, so nothing can be sent.',
  remedy:
    'Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY; or start Ollama; or install codex, gemini or opencode; or add a route to config.toml. To use any chat instead, paste the output of: waybill pack',
};

/** Resolves each setting in this order of precedence: draft, thread, agent, project, user config. */
export async function resolveRunConfig(app: App, request: RunConfigRequest): Promise<RunConfig> {
  const { location, user, project, thread, draft } = request;
  const { name, model } = resolveAgentAndModel(user, thread, draft);
  const agent = name === undefined ? null : await findAgent(location, user, name);
  const { budget_tokens: budget, ...limits } = agent?.limits ?? {};
  const isTrustedInProject = isTrusted.bind(null, app, location.project.id);
  const blockers: Blocker[] = [];
  const remarks: string[] = [];

  if (!agent && draft.agent !== undefined && hasAgent(location.project.root, draft.agent)) {
    const message = `${draft.agent} is the name of a runner, so nothing in .waybill/agents/${draft.agent}.toml would take effect.`;
    blockers.push({
      code: 'agent_shadowed',
      message,
      remedy: `Rename that file. It can set runner = "${draft.agent}".`,
    });
  }

  let mode = draft.mode ?? thread.mode;
  if (!mode && agent && isModeAboveAsk(agent.mode) && !isTrustedInProject(trustRequests.forAgent(agent))) {
    const message = `The agent ${agent.id} asks for mode ${agent.mode}, which this project is not trusted to set.`;
    blockers.push({ code: 'untrusted', message, remedy: 'Run: waybill trust. Or choose a mode yourself with --mode.' });
  }
  mode ??= agent?.mode;
  if (!mode && isModeAboveAsk(project.mode) && !isTrustedInProject(trustRequests.forMode(project.mode))) {
    remarks.push(`The project's mode ${project.mode} takes effect only after: waybill trust`);
  } else mode ??= project.mode;

  const runner = agent ? agent.runner : name;
  const target = await resolveRunner(app, request, runner, model ?? agent?.model);
  return {
    agent,
    ...target,
    effort: draft.effort ?? thread.effort ?? agent?.effort ?? getConfiguredEffort(user, target),
    found: (runner ?? BUILTIN_RUNNER) === BUILTIN_RUNNER && (model ?? agent?.model ?? user.default_model) === undefined,
    mode: mode ?? user.default_mode ?? 'ask',
    tier: draft.tier ?? thread.tier ?? agent?.tier ?? project.context.tier,
    budget: draft.budget ?? thread.budget ?? budget ?? project.context.budget_tokens,
    limits: {
      ...limits,
      ...Object.fromEntries(Object.entries(request.limits).filter(([, value]) => value !== undefined)),
    },
    blockers,
    remarks,
  };
}

/** Returns the names of the installed runners and of the project's agents. */
export async function listAgentNames(app: App, location: ProjectLocation): Promise<string[]> {
  const [user, agents] = await Promise.all([loadUserSettings(app.env), listAgents(location.project.root)]);
  return [BUILTIN_RUNNER, ...listInstalledRunners(app.env, user), ...agents.map(({ id }) => id)];
}

/**
 * Resolves the agent and model names. A thread's model is tied to its agent, so it is ignored if `draft` selects
 * another agent.
 */
function resolveAgentAndModel(
  user: UserSettings,
  thread: ThreadSettings,
  draft: ThreadSettings,
): { name?: string; model?: string } {
  if (draft.agent !== undefined && draft.agent !== thread.agent) return { name: draft.agent, model: draft.model };
  const model = draft.model ?? thread.model;
  const overridesDefaultAgent =
    model !== undefined && hasRoutePrefix(user, model) && Object.hasOwn(user.runners, user.default_agent ?? '');
  return { name: thread.agent ?? (overridesDefaultAgent ? undefined : user.default_agent), model };
}

/** Returns the project agent `name`, or null if `name` is a runner. An agent file cannot shadow a runner. */
async function findAgent(location: ProjectLocation, user: UserSettings, name: string): Promise<AgentSettings | null> {
  if (name === BUILTIN_RUNNER || Object.hasOwn(user.runners, name)) return null;
  const agent = await loadAgent(location.project.root, name);
  if (agent) return agent;
  const agents = (await listAgents(location.project.root)).map((definition) => definition.id);
  throw createUnknownNameError('agent', name, [...agents, BUILTIN_RUNNER, ...Object.keys(user.runners)]);
}

async function resolveRunner(
  app: App,
  { user, probe, thread }: RunConfigRequest,
  runner: string | undefined,
  chosenModel: string | undefined,
): Promise<Pick<RunConfig, 'runner' | 'model'>> {
  if (runner !== undefined && runner !== BUILTIN_RUNNER) return { runner, model: chosenModel ?? null };
  const model = chosenModel ?? thread.default_model ?? user.default_model ?? findDefaultHostedModel(user, app.env);
  if (model) return { runner: BUILTIN_RUNNER, model };
  const [installed] = runner === undefined ? listInstalledRunners(app.env, user) : [];
  if (installed) return { runner: installed, model: null };
  const ollamaModel = probe ? await findDefaultOllamaModel(user, app.env) : null;
  return { runner: ollamaModel && BUILTIN_RUNNER, model: ollamaModel };
}
