import type { AgentCapabilities, AuthStatusResponse, InitializeResponse, McpServer } from '@agentclientprotocol/sdk';
import { VERSION } from '../../util/installation.ts';
import { getErrorCode, createOperationError, createRefusalError } from '../../contracts/errors.ts';
import type { RunHost } from '../../contracts/runner.ts';
import type { Blocker, Digest } from '../../contracts/waybill.ts';
import { waitUntil } from '../../util/wait.ts';
import type { AgentInfo, AgentConnection, PromptInput, OpenedSession, PromptResult } from '../external/adapter.ts';
import type { AgentProcess, Launch } from '../external/agent-process.ts';
import type { SessionState } from '../external/session-state.ts';
import type { AgentTurn } from '../external/turn.ts';
import { buildSessionMeta } from './approval-config.ts';
import { buildPromptBlocks } from './prompt-blocks.ts';
import { AcpClient } from './client.ts';
import { type AcpProfile, TOOL_SERVER_NAME } from './profiles.ts';
import { AcpPrompt } from './prompt.ts';
import { SessionSettings, type SessionReply } from './session-settings.ts';

const PROTOCOL_VERSION = 1;
/** An agent may list its commands some time after a session opens, or never. */
const COMMANDS_TIMEOUT_MS = 2000;
const REPEATED_PROMPT_PREFIX =
  '[The request that you were working on. It is not a new one: do not redo what is done.]\n';

export class AcpConnection implements AgentConnection {
  readonly program: AgentProcess;
  readonly #client: AcpClient;
  readonly #profile: AcpProfile;
  readonly #model: string | null;
  #capabilities: AgentCapabilities = {};
  #settings: SessionSettings | undefined;
  /** The cumulative cost that the agent last reported. Null if a resumed session's starting cost is unknown. */
  #cost: number | null = 0;

  constructor(launch: Launch, profile: AcpProfile, model: string | null) {
    this.#client = new AcpClient(launch, profile);
    this.program = this.#client.program;
    this.#profile = profile;
    this.#model = model;
  }

  async handshake(): Promise<AgentInfo> {
    const reply = await this.#client.call<InitializeResponse>('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: 'waybill', title: 'Waybill', version: VERSION },
      clientCapabilities: { session: { compaction: {}, notices: {} } },
    });
    this.#capabilities = reply.agentCapabilities ?? {};
    const agentInfo: AgentInfo = {
      version: reply.agentInfo?.version ?? null,
      signIn: 'unknown',
      images: this.#capabilities.promptCapabilities?.image === true,
      loadsRules: true,
      blockers: reply.protocolVersion === PROTOCOL_VERSION ? [] : [this.#createVersionBlocker(reply.protocolVersion)],
    };
    if (agentInfo.blockers.length > 0) return agentInfo;
    if (this.#capabilities.auth?.status) agentInfo.signIn = getSignInStatus(await this.#client.call('auth/status', {}));
    return this.#profile.rules?.needsTrust ? { ...agentInfo, ...(await this.#probeSession()) } : agentInfo;
  }

  async open(host: RunHost, state: SessionState | null, expected: Record<string, Digest>): Promise<OpenedSession> {
    const params = {
      cwd: host.scope.workspace.root,
      mcpServers: buildMcpServers(host),
      _meta: buildSessionMeta(this.#profile),
    };
    const reply = await (state
      ? this.#client.call<SessionReply>(this.#getResumeMethod(), { ...params, sessionId: state.session })
      : this.#client.call<SessionReply>('session/new', params));
    const id = state?.session ?? reply.sessionId;
    if (typeof id !== 'string')
      throw createOperationError('agent_protocol', `${this.#profile.label} opened a session without an id.`);
    this.#cost = !state ? 0 : this.#profile.usage.costSince === 'session' ? (state.cost ?? null) : null;
    this.#settings = new SessionSettings(this.#client, this.#profile, id, reply);
    if (this.#model) await this.#settings.setModel(this.#model);
    await this.#settings.setMode(host.run.mode);
    return { id, native: expected };
  }

  async prompt(turn: AgentTurn, handover: PromptInput): Promise<PromptResult> {
    await this.#settings!.setMode(turn.host.run.mode);
    const prompt = await this.#sendPrompt(
      turn,
      buildPromptBlocks(handover, this.#capabilities.promptCapabilities ?? {}, this.#profile),
    );
    // Some agents discard a cancelled prompt, and a summary may not contain it either.
    const promptToResend =
      handover.text === null || handover.text.startsWith(REPEATED_PROMPT_PREFIX)
        ? handover.text
        : REPEATED_PROMPT_PREFIX + handover.text;
    return prompt.paused ? { type: 'pause', resendText: promptToResend } : { type: 'done' };
  }

  async compact(turn: AgentTurn): Promise<void> {
    await waitUntil(() => this.#client.commands, { intervalMs: 20, timeoutMs: COMMANDS_TIMEOUT_MS });
    if (!this.#client.commands?.includes('compact')) {
      const remedy = '/forget drops the discussion and keeps pins, notes and injections.';
      throw createRefusalError(
        'compaction_unsupported',
        `${this.#profile.label} does not offer compaction over ACP.`,
        remedy,
      );
    }
    turn.session.save({ copies: 'doubt' });
    await this.#sendPrompt(turn, [{ type: 'text', text: '/compact' }]);
  }

  async #sendPrompt(turn: AgentTurn, blocks: ReturnType<typeof buildPromptBlocks>): Promise<AcpPrompt> {
    const prompt = new AcpPrompt(this.#client, this.#profile, turn, this.#settings!, this.#cost);
    try {
      await prompt.send(blocks);
      return prompt;
    } finally {
      this.#cost = prompt.cost;
    }
  }

  #getResumeMethod(): string {
    if (this.#capabilities.sessionCapabilities?.resume) return 'session/resume';
    if (this.#capabilities.loadSession) return 'session/load';
    throw createOperationError('agent_rejected', `${this.#profile.label} does not support resuming a session.`);
  }

  /**
   * Opens a trial session. Gemini CLI reveals that it is signed out only by rejecting a session, and that a directory
   * is untrusted only by rejecting the `autoEdit` mode.
   */
  async #probeSession(): Promise<Partial<AgentInfo>> {
    try {
      const { sessionId } = await this.#client.call<SessionReply>('session/new', {
        cwd: this.program.launch.cwd,
        mcpServers: [],
      });
      const setModeResult = this.#client.call('session/set_mode', { sessionId, modeId: 'autoEdit' });
      return { loadsRules: await setModeResult.then(() => true).catch(() => false) };
    } catch (error) {
      if (getErrorCode(error) === 'signed_out') return { signIn: 'signed_out' };
      throw error;
    }
  }

  #createVersionBlocker(version: unknown): Blocker {
    const versionText = typeof version === 'number' ? `uses ACP version ${version}` : 'did not report its ACP version';
    return {
      code: 'unknown_capability',
      message: `${this.#profile.label} ${versionText}, and Waybill supports version ${PROTOCOL_VERSION}.`,
      remedy: `Use a release of it that supports version ${PROTOCOL_VERSION}.`,
    };
  }
}

function buildMcpServers({ threadToolServer, env }: RunHost): McpServer[] {
  const [command, ...args] = threadToolServer.command;
  if (!command) return [];
  const variables = Object.entries({ ...env, ...threadToolServer.env }).map(([name, value]) => ({ name, value }));
  return [{ name: TOOL_SERVER_NAME, command, args, env: variables }];
}

function getSignInStatus({ state, accounts = [] }: AuthStatusResponse): AgentInfo['signIn'] {
  if (state === 'unauthenticated') return 'signed_out';
  const label = (accounts.find((account) => account.active) ?? accounts[0])?.label ?? '';
  if (/\bAPI key\b/i.test(label)) return 'api_key';
  return /\b(subscription|Pro|Max|Plus|Team|Enterprise)\b/i.test(label) ? 'subscription' : 'unknown';
}
