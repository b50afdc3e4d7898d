import type { AgentContext, ContentBlock, SessionModeState, StopReason } from '@agentclientprotocol/sdk';
import { submitPrompt } from '../app/admission/submit.ts';
import type { App } from '../app/app.ts';
import { formatRunConfig } from '../app/format/waybill.ts';
import { parseChoice } from '../app/parse-values.ts';
import { type ProjectLocation, requireThread } from '../app/project/location.ts';
import type { SlashSession } from '../app/slash/session.ts';
import { createReservedThread, listTranscriptMessages } from '../app/threads/editor-threads.ts';
import { configureThread, loadRunConfig } from '../app/threads/threads.ts';
import { createUsageError } from '../contracts/errors.ts';
import { isCommandLine } from '../contracts/ui/git-actions.ts';
import { type Mode, MODES } from '../contracts/mode.ts';
import { isSlashCommandName, parseSlashCommandName } from '../contracts/ui/slash.ts';
import { resolveCommandAlias } from '../contracts/ui/slash-aliases.ts';
import { executeCommand, listAvailableCommands } from './commands.ts';
import { convertPrompt } from './prompt.ts';
import { streamRun, type Turn } from './stream-run.ts';
import { Transcript } from './transcript.ts';

const MODE_LABELS: Record<Mode, { name: string; description: string }> = {
  read: { name: 'Read', description: 'Reads files and runs read-only commands, and changes nothing' },
  ask: { name: 'Ask', description: 'Asks before each edit, and before commands that can write' },
  edit: { name: 'Edit', description: 'Edits files and runs sandboxed commands without asking' },
  auto: { name: 'Auto', description: 'Also runs host commands and MCP tools without asking' },
};

/** An editor's session. Its id is the id of its thread, which is created on first use. */
export class EditorSession {
  readonly id: string;
  readonly #app: App;
  readonly #client: AgentContext;
  readonly #state: SlashSession;
  #cancellation = new AbortController();
  #announcedMode: Mode | undefined;
  #announcedRunConfig: string | undefined;
  #pendingNotices: string[] = [];

  constructor(app: App, client: AgentContext, location: ProjectLocation, id: string) {
    this.id = id;
    this.#app = app;
    this.#client = client;
    this.#state = { location, draft: {} };
  }

  /** Binds the session to its existing thread. With `replay`, sends the conversation to the editor. */
  attachThread({ replay }: { replay: boolean }): void {
    const { home, worktree } = requireThread(this.#app, this.#state.location, this.id);
    this.#state.draft.thread = this.id;
    const transcript = this.#createTranscript(worktree?.root ?? home);
    for (const message of replay ? listTranscriptMessages(this.#app, this.id) : []) transcript.replayMessage(message);
  }

  /** Returns the session's modes, and sends its commands once that response has told the editor the session's id. */
  async open(mcpServerNames: string[]): Promise<{ modes: SessionModeState }> {
    const { location, draft } = this.#state;
    const [{ mode }, availableCommands] = await Promise.all([
      loadRunConfig(this.#app, location, draft),
      listAvailableCommands(this.#app, location),
    ]);
    this.#announcedMode = mode;
    if (mcpServerNames.length > 0)
      this.#pendingNotices = [
        `The editor's MCP servers are not used: ${mcpServerNames.join(', ')}. To use one, add it to Waybill's config.toml.`,
      ];
    setImmediate(() =>
      this.#createTranscript().sendUpdate({ sessionUpdate: 'available_commands_update', availableCommands }),
    );
    return { modes: { currentModeId: mode, availableModes: MODES.map((id) => ({ id, ...MODE_LABELS[id] })) } };
  }

  async setMode(modeId: string): Promise<void> {
    const mode = parseChoice('mode', modeId, MODES);
    await configureThread(this.#app, this.#state.location, this.#ensureThread(), { mode });
    this.#announcedMode = mode;
  }

  /** Cancels this session's prompts. Runs that other front ends started in the thread continue. */
  cancelPrompts(): void {
    this.#cancellation.abort();
    this.#cancellation = new AbortController();
  }

  async handlePrompt(blocks: ContentBlock[], requestSignal: AbortSignal): Promise<StopReason> {
    const signal = AbortSignal.any([requestSignal, this.#cancellation.signal]);
    const turn = { app: this.#app, location: this.#state.location, transcript: this.#createTranscript(), signal };
    try {
      const stopReason = await this.#executePrompt(turn, blocks);
      await this.#sendThreadState(turn.transcript);
      return stopReason;
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      throw error;
    }
  }

  async #executePrompt(turn: Turn, blocks: ContentBlock[]): Promise<StopReason> {
    const { app, location, transcript, signal } = turn;
    const { draft, commandLine } = await convertPrompt(app, this.#state, blocks);
    signal.throwIfAborted();
    const thread = this.#ensureThread();
    transcript.sendLines(this.#pendingNotices.splice(0));
    if (blocks[0]?.type === 'text' && isCommandLine(commandLine)) {
      // The name of a resource is not typed by the user, so it must not reach a shell.
      if (blocks.some(({ type }) => type !== 'text'))
        throw createUsageError('bad_usage', 'A !COMMAND cannot have attachments. Remove them, and type the paths.');
      return executeCommand(turn, this.#state, commandLine);
    }
    const slashLine = resolveCommandAlias(commandLine);
    if (isSlashCommandName(parseSlashCommandName(slashLine))) return executeCommand(turn, this.#state, slashLine);

    const run = await submitPrompt(
      app,
      location,
      { ...draft, thread },
      {
        signal,
        onComposed: ({ setup, support }) => {
          const title = formatRunConfig(setup, support);
          if (title !== this.#announcedRunConfig) transcript.sendReport(title, []);
          this.#announcedRunConfig = title;
        },
      },
    );
    // Attachments and skills apply only to that run.
    this.#state.draft = { thread, settings: draft.settings };
    await this.#sendThreadState(transcript);
    return streamRun(turn, run);
  }

  /** Sends the thread's title, and its mode if a command or another front end has changed it. */
  async #sendThreadState(transcript: Transcript): Promise<void> {
    const { location, draft } = this.#state;
    const { mode } = await loadRunConfig(this.#app, location, draft);
    if (mode !== this.#announcedMode)
      transcript.sendUpdate({ sessionUpdate: 'current_mode_update', currentModeId: mode });
    this.#announcedMode = mode;
    const { title, updated_at } = requireThread(this.#app, location, this.id);
    const updatedAt = new Date(updated_at).toISOString();
    if (title) transcript.sendUpdate({ sessionUpdate: 'session_info_update', title, updatedAt });
  }

  #ensureThread(): string {
    return (this.#state.draft.thread ??= createReservedThread(this.#app, this.#state.location, this.id).id);
  }

  #createTranscript(root = this.#state.location.workspace.root): Transcript {
    return new Transcript(this.#client, this.id, root);
  }
}
