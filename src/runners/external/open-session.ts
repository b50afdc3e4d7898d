import { getErrorCode, getErrorMessage, createRefusalError, WaybillError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { Message } from '../../contracts/messages.ts';
import type { RunHost } from '../../contracts/runner.ts';
import type { AgentAdapter, AgentConnection, ExternalRunnerOptions } from './adapter.ts';
import type { AgentSupervisor, RunningAgent } from './supervisor.ts';
import { parseSessionState, AgentSession, type SessionState, findUnusableReason } from './session-state.ts';
import { getAgentBlockers, findTrustBlocker, loadNativeRuleFiles } from './capabilities.ts';
import { type Transcript, buildTranscript } from './transcript.ts';
import { raceWithSignal } from '../../util/promises.ts';

export interface RunnerDependencies {
  adapter: AgentAdapter;
  options: ExternalRunnerOptions;
  agent: AgentSupervisor;
}

export interface ActiveSession {
  connection: AgentConnection;
  session: AgentSession;
  /** The earlier messages that the session has not received. */
  transcript: Transcript | null;
}

/** Starts the agent and loads this thread's session. If that session cannot be resumed, a new one replaces it. */
export async function openSession(dependencies: RunnerDependencies, host: RunHost): Promise<ActiveSession> {
  const { conversation, scope } = host;
  // The project may have changed while the run was queued.
  const untrusted = await findTrustBlocker(dependencies.adapter, scope);
  if (untrusted) throw new WaybillError('refused', untrusted);
  const state = parseSessionState(conversation.getState(), scope.workspace.root);
  let unusableReason = state
    ? findUnusableReason(state, scope.workspace.root, conversation.getLedger().stale)
    : 'it has none for this thread';
  if (state && !unusableReason) {
    try {
      return await resumeSession(dependencies, host, state);
    } catch (error) {
      // Only the agent has an adopted thread's history, so a new session cannot replace it.
      if (getErrorCode(error) !== 'agent_rejected' || state.origin === 'adopted' || host.run.kind === 'compact')
        throw error;
      unusableReason = `the earlier one could not be resumed (${getErrorMessage(error)})`;
    }
  }
  if (host.run.kind === 'compact') {
    const message = `${dependencies.adapter.label} has no session to compact: ${unusableReason}.`;
    throw createRefusalError(
      'nothing_to_compact',
      message,
      'The next message starts a fresh session. /forget also drops the discussion.',
    );
  }

  const started = await startAgent(dependencies, host, null);
  const session = await loadSession(dependencies, host, started, null);
  const transcript = buildTranscript(getEarlierMessages(host));
  if (state || transcript) {
    const omittedText = transcript?.omittedCount
      ? `, without ${formatPlural(transcript.omittedCount, 'earlier one')} that did not fit`
      : '';
    const transcriptText = transcript
      ? ` and a transcript of ${formatPlural(transcript.includedCount, 'message')}${omittedText}`
      : '';
    const externalHistoryText = state?.toolless
      ? ' What was said in the thread outside Waybill is not part of that.'
      : '';
    const message = `${dependencies.adapter.label} starts a fresh session, because ${unusableReason}. It is handed the context${transcriptText}.${externalHistoryText}`;
    host.notice({ code: 'fresh_session', message });
  }
  return { connection: started.connection, session, transcript };
}

async function resumeSession(
  dependencies: RunnerDependencies,
  host: RunHost,
  state: SessionState,
): Promise<ActiveSession> {
  const started = await startAgent(dependencies, host, state.session);
  const { connection } = started;
  const transcript = buildUndeliveredTranscript(host, state.heard ?? 0);
  if (started.session === state.session) {
    const session = new AgentSession(host.conversation, state);
    if (dependencies.adapter.rules?.read === 'every_step') {
      session.save({ native: (await loadNativeRuleFiles(dependencies.adapter, host.scope, started.info)).whole });
    }
    return { connection, session, transcript };
  }
  try {
    return { connection, session: await loadSession(dependencies, host, started, state), transcript };
  } catch (error) {
    // Marks a session that crashes the agent as unusable, so that later runs do not resume it.
    const crashed = !connection.program.isRunning && !host.signal.aborted;
    if (crashed && !state.toolless) host.conversation.saveState({ ...state, unsettled: true });
    throw error;
  }
}

/**
 * Starts or reuses the agent's process. A process serves one session, because some agents share a session's MCP servers
 * with all other sessions.
 */
async function startAgent(
  { adapter, agent }: RunnerDependencies,
  host: RunHost,
  session: string | null,
): Promise<RunningAgent> {
  const launchContext = { scope: host.scope, mode: host.run.mode, env: host.env };
  const started = await agent.start(
    launchContext,
    (running) => running.session === null || running.session === session,
  );
  const [blocker] = getAgentBlockers(adapter, await awaitOrStopAgent(agent, host, started.ready));
  if (blocker) throw new WaybillError('refused', blocker);
  return started;
}

async function loadSession(
  { adapter, agent }: RunnerDependencies,
  host: RunHost,
  started: RunningAgent,
  state: SessionState | null,
): Promise<AgentSession> {
  const { whole } = await loadNativeRuleFiles(adapter, host.scope, started.info);
  const { id, native } = await awaitOrStopAgent(agent, host, started.connection.open(host, state, whole));
  started.session = id;
  if (state?.origin === 'adopted') {
    host.notice({
      code: 'no_thread_tools',
      message: `This thread was started outside Waybill, so ${adapter.label} has no thread tools in it, nor in a fork of it.`,
      remedy: 'A new thread has them: /new',
    });
  }
  const { origin: _origin, ...retainedState } = state ?? {
    copies: 'gone' as const,
    unsettled: true,
    origin: undefined,
  };
  const session = new AgentSession(host.conversation, {
    ...retainedState,
    session: id,
    root: host.scope.workspace.root,
    native,
  });
  session.save({});
  return session;
}

function getEarlierMessages({ conversation, run }: RunHost): Message[] {
  return conversation.getMessages().filter((message) => message.run !== run.id);
}

/**
 * Builds a transcript from the first user message after `lastDeliveredSeq`. The agent produced the messages before that
 * one itself.
 */
function buildUndeliveredTranscript(host: RunHost, lastDeliveredSeq: number): Transcript | null {
  const messages = getEarlierMessages(host);
  const firstIndex = messages.findIndex(({ role, seq }) => role === 'user' && seq > lastDeliveredSeq);
  return firstIndex < 0 ? null : buildTranscript(messages.slice(firstIndex));
}

/** Awaits `promise`, and stops the agent on cancellation or refusal, because startup cannot be interrupted. */
async function awaitOrStopAgent<T>(agent: AgentSupervisor, host: RunHost, promise: Promise<T>): Promise<T> {
  try {
    return await raceWithSignal(promise, host.signal);
  } catch (error) {
    if (host.signal.aborted || (error instanceof WaybillError && error.kind === 'refused')) await agent.stop();
    throw error;
  }
}
