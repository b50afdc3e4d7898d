import { type Effort, EFFORTS, getEffortRange, resolveEffort } from '../../contracts/effort.ts';
import type { AgentTurn } from '../external/turn.ts';
import type { AppServerClient } from './app-server.ts';

/** The levels of Codex's current models. Each turn checks the requested level against its own model. */
export const CODEX_EFFORTS: Effort[] = getEffortRange('low', 'ultra');

/** The model and the effort of a loaded Codex thread. Codex keeps a turn's effort for the following turns. */
export interface ThreadEffortState {
  model?: string;
  reasoningEffort?: string | null;
}

/**
 * Returns the `effort` for the next turn, and records it in `state`. If the run requests none, this restores Codex's own
 * default after an earlier run changed it.
 */
export async function chooseTurnEffort(
  server: AppServerClient,
  { host, session }: AgentTurn,
  state: ThreadEffortState,
): Promise<string | undefined> {
  const requested = host.run.effort;
  // A thread adopted from Codex keeps the effort that the user chose there.
  if (requested === undefined && (!state.reasoningEffort || session.state.toolless)) return undefined;
  const { data: models } = await server.program.wait(server.call('model/list', { includeHidden: true }), host.signal);
  const model = models.find((entry) => entry.model === state.model);

  if (requested === undefined) {
    const { config } = await server.call('config/read', { cwd: server.program.launch.cwd });
    return (state.reasoningEffort = config.model_reasoning_effort ?? model?.defaultReasoningEffort ?? 'medium');
  }
  const efforts = EFFORTS.filter((level) =>
    model?.supportedReasoningEfforts.some((entry) => entry.reasoningEffort === level),
  );
  const effort = resolveEffort(requested, { efforts: efforts.length > 0 ? efforts : CODEX_EFFORTS })!;
  if (effort !== requested && efforts.length > 0) {
    const message = `The effort is ${effort}, not ${requested}, because ${state.model} offers only ${efforts.join(', ')}.`;
    host.notice({ code: 'effort_ignored', message });
  }
  return (state.reasoningEffort = effort);
}
