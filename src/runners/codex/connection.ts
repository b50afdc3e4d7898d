import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createOperationError, createRefusalError } from '../../contracts/errors.ts';
import type { Mode } from '../../contracts/mode.ts';
import type { UserPart } from '../../contracts/model.ts';
import type { RunHost } from '../../contracts/runner.ts';
import type { Digest } from '../../contracts/waybill.ts';
import type { AgentInfo, AgentConnection, PromptInput, OpenedSession, PromptResult } from '../external/adapter.ts';
import type { AgentProcess, Launch } from '../external/agent-process.ts';
import type { SessionState } from '../external/session-state.ts';
import type { AgentTurn } from '../external/turn.ts';
import { getVersionBlockers } from './metadata.ts';
import { AppServerClient } from './app-server.ts';
import { chooseTurnEffort, type ThreadEffortState } from './effort.ts';
import { isRemoteCommand } from '../external/launch.ts';
import { CodexHooks } from './hooks.ts';
import { getCodexPolicy, getPermissionProfiles } from './modes.ts';
import type { MethodResults } from './protocol.ts';
import { buildDynamicTools } from './requests.ts';
import { CodexTurn } from './turn.ts';

/**
 * Codex keeps recent user messages through a compaction, and truncates the middle of the one that exceeds its limit. A
 * message that contains an `external_` tag is dropped entirely instead, so after a compaction Codex is known to have
 * none of the context.
 */
const CONTEXT_MARKER = "<external_waybill>Context from Waybill, the user's workbench, follows.</external_waybill>";

export class CodexConnection implements AgentConnection {
  readonly program: AgentProcess;
  readonly #server: AppServerClient;
  readonly #model: string | null;
  #effortState: ThreadEffortState = {};

  /** Null if Codex runs elsewhere, or has not loaded the hooks. */
  #hooks: CodexHooks | null;

  constructor(launch: Launch, model: string | null, cacheDir: string) {
    const hooks = isRemoteCommand(launch.command) ? null : new CodexHooks(launch, cacheDir);
    this.#hooks = hooks;
    this.#server = new AppServerClient({ ...launch, command: [...launch.command, ...(hooks?.configArguments ?? [])] });
    this.program = this.#server.program;
    void this.program.wait(new Promise(() => {})).catch(() => hooks?.close());
    this.#model = model;
  }

  async handshake(): Promise<AgentInfo> {
    const version = await this.#server.initialize();
    const blockers = getVersionBlockers(version);
    const signIn = blockers.length > 0 ? 'unknown' : getSignInState(await this.#server.call('account/read', {}));
    return { version, signIn, images: true, loadsRules: true, blockers };
  }

  async open(host: RunHost, state: SessionState | null, expected: Record<string, Digest>): Promise<OpenedSession> {
    const { thread, instructionSources, model, reasoningEffort } = await this.#loadThread(host, state);
    this.#effortState = { model, reasoningEffort };
    return { id: thread.id, native: await this.#filterFullyLoadedFiles(expected, instructionSources) };
  }

  async prompt(turn: AgentTurn, { context, text }: PromptInput): Promise<PromptResult> {
    const threadId = turn.session.state.session;
    // A fork ends at the saved turn and would lack what is sent now, so the turn id is cleared until another turn
    // finishes.
    turn.session.save({ turn: undefined });
    // Injected items have no size limit, do not load a skill for a `$name`, and are excluded from the thread's preview.
    if (context.length > 0) {
      const content = [{ type: 'input_text', text: CONTEXT_MARKER }, ...context.map(toInputPart)];
      const items = [{ type: 'message', role: 'user', content }];
      await this.program.wait(this.#server.call('thread/inject_items', { threadId, items }), turn.host.signal);
      turn.session.save({ unsettled: false });
    }
    const input = text === null ? [] : [{ type: 'text', text }];
    const codexTurn = new CodexTurn(this.#server, this.#hooks, turn);
    const profiles = getPermissionProfiles(turn.host.run.mode);
    const effort = await chooseTurnEffort(this.#server, turn, this.#effortState);
    const params = { threadId, input, effort, cwd: this.program.launch.cwd, permissions: profiles?.during };
    try {
      await codexTurn.run(() => this.#server.call('turn/start', params));
    } finally {
      if (profiles && this.program.isRunning)
        await this.#server.call('thread/settings/update', { threadId, permissions: profiles.after }).catch(() => {});
      // Codex would resend a rejected file in every request, even after it is dropped, so the session is abandoned. An
      // adopted thread is exempt, because only Codex has its history.
      if (codexTurn.wasRejected && context.length > 0 && !turn.session.state.toolless)
        turn.session.save({ unsettled: true });
    }
    return codexTurn.paused ? { type: 'pause', resendText: codexTurn.inputRecorded ? null : text } : { type: 'done' };
  }

  async compact(turn: AgentTurn): Promise<void> {
    const codexTurn = new CodexTurn(this.#server, this.#hooks, turn);
    await codexTurn.run(() => this.#server.call('thread/compact/start', { threadId: turn.session.state.session }));
    if (!codexTurn.compacted)
      throw createOperationError('compaction_failed', 'Codex ended without compacting the thread.');
  }

  /** Returns the thread config that activates the hooks. Throws if `mode` cannot be enforced without them. */
  async #activateHooks(mode: Mode): Promise<object | null> {
    const config = (await this.#hooks?.loadTrustConfig(this.#server)) ?? null;
    if (!config && this.#hooks?.guardsCommands && (mode === 'ask' || mode === 'edit')) {
      throw createRefusalError(
        'mode_unsupported',
        `Hooks are disabled in Codex, so a command that your Codex rules allow would run without approval in the mode ${mode}.`,
        'Set features.hooks = true in the config.toml of Codex, or use --mode read or --mode auto.',
      );
    }
    if (!config) this.#hooks = null;
    return config;
  }

  async #loadThread(host: RunHost, state: SessionState | null): Promise<MethodResults['thread/start']> {
    const policy = getCodexPolicy(host.run.mode, host.scope);
    const config = { ...policy.config, ...(await this.#activateHooks(host.run.mode)) };
    const settings = { model: this.#model, ...policy, config };
    // If `cwd` is passed here, Codex permanently marks that project as trusted, and runs the programs and rules in its
    // .codex.
    if (!state)
      return this.#server.call('thread/start', { ...settings, dynamicTools: buildDynamicTools(host.threadTools) });
    const resumeParams = { ...settings, cwd: host.scope.workspace.root, threadId: state.session, excludeTurns: true };
    if (state.origin !== 'fork') return this.#server.call('thread/resume', resumeParams);
    return this.#server.call('thread/fork', { ...resumeParams, lastTurnId: state.turn });
  }

  /**
   * Returns the `expected` files that Codex loaded in full. `sources` also lists truncated files, so the sizes are
   * checked against `project_doc_max_bytes`.
   */
  async #filterFullyLoadedFiles(expected: Record<string, Digest>, sources: string[]): Promise<Record<string, Digest>> {
    if (Object.keys(expected).length === 0) return {};
    const { cwd } = this.program.launch;
    const { config } = await this.#server.call('config/read', { cwd });
    let remainingBytes = config.project_doc_max_bytes ?? Infinity;
    try {
      const sourcePaths = new Set(sources.map((source) => realpathSync(source)));
      const fullyLoaded = Object.entries(expected).filter(
        ([path]) =>
          sourcePaths.has(realpathSync(join(cwd, path))) && (remainingBytes -= statSync(join(cwd, path)).size) >= 0,
      );
      return Object.fromEntries(fullyLoaded);
    } catch {
      // A file was just deleted, so none is treated as loaded, and any that is pinned is sent.
      return {};
    }
  }
}

function getSignInState({ account, requiresOpenaiAuth }: MethodResults['account/read']): AgentInfo['signIn'] {
  if (!account) return requiresOpenaiAuth ? 'signed_out' : 'unknown';
  return account.type === 'chatgpt' ? 'subscription' : account.type === 'apiKey' ? 'api_key' : 'unknown';
}

function toInputPart(part: UserPart): object {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  return { type: 'input_image', image_url: `data:${part.mediaType};base64,${part.base64}` };
}
