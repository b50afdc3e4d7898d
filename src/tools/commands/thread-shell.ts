import type { HomePaths } from '../../config/home.ts';
import type { CommandAccess, CommandRecord, CommandRequest, CommandResult } from '../../contracts/commands.ts';
import { createOperationError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Env } from '../../contracts/settings.ts';
import type { SandboxPolicy } from '../../process/sandbox/policy.ts';
import type { Confinement, Sandbox } from '../../process/sandbox/sandbox.ts';
import { generateId } from '../../store/ids.ts';
import type { Store } from '../../store/store.ts';
import { raceWithSignal } from '../../util/promises.ts';
import { waitUntil } from '../../util/wait.ts';
import { readStoredOutput, requireCommand, stopCommand } from './command-records.ts';
import { RunningCommand } from './running-command.ts';

/** Output has settled when none has arrived for this long. */
const OUTPUT_SETTLE_MS = 500;
const POLL_INTERVAL_MS = 25;

/** The run on whose behalf a command starts or is read. */
export interface CommandCaller {
  run: string;
  signal: AbortSignal;
  cwd: string;
  env: Env;
  /** Absent if no sandbox is available. */
  sandbox?: { program: string; policy: SandboxPolicy };
  redact(output: string, source: { command: string; access: CommandAccess }): Promise<string>;
}

/** Runs the agent's commands for one thread in this process. Background commands last until `close`. */
export class ThreadShell {
  readonly #store: Store;
  readonly #home: HomePaths;
  readonly #thread: string;
  readonly #commands = new Map<string, RunningCommand>();
  #sandbox: Sandbox | undefined;

  constructor(store: Store, home: HomePaths, thread: string) {
    this.#store = store;
    this.#home = home;
    this.#thread = thread;
  }

  get isIdle(): boolean {
    return this.#commands.size === 0;
  }

  async runCommand(request: CommandRequest, caller: CommandCaller): Promise<CommandResult> {
    const { command, title, access, background, timeoutMs } = request;
    const store = this.#store;
    if (background && this.#commands.size >= LIMITS.backgroundCommands) {
      const message = `${LIMITS.backgroundCommands} background commands are running: ${[...this.#commands.keys()].join(', ')}.`;
      throw createOperationError('too_many_commands', message, 'Stop one first.');
    }
    const confinement = await this.#confine(request, caller);
    const record: CommandRecord = {
      id: generateId('c'),
      thread: this.#thread,
      run: caller.run,
      title,
      access,
      background,
      status: 'running',
      exit_code: null,
      output: null,
      started_at: store.now(),
      ended_at: null,
    };
    const running = new RunningCommand({
      store,
      record,
      command,
      cwd: caller.cwd,
      env: confinement?.env ?? caller.env,
      confinement,
      limits: background ? undefined : { signal: caller.signal, timeoutMs },
      redact: (output) => caller.redact(output, request),
    });
    this.#commands.set(record.id, running);
    const forget = () => void this.#commands.delete(record.id);
    running.result.then(forget, forget);
    if (!background) return running.result;
    await waitForOutput(running, timeoutMs, caller.signal);
    return running.read();
  }

  async readCommand(
    id: string,
    { stop, waitMs = 0 }: { stop?: boolean; waitMs?: number },
    caller: CommandCaller,
  ): Promise<CommandResult> {
    const running = this.#commands.get(id);
    if (running) {
      if (stop) running.stop();
      else await waitForOutput(running, waitMs, caller.signal);
      return running.read();
    }
    // A fork has the messages, and so the command IDs, of the threads that it descends from.
    const threads = new Set<string | null | undefined>([this.#thread]);
    for (const thread of threads) if (thread) threads.add(this.#store.threads.get(thread)?.forked_from);
    let record = requireCommand(this.#store, id, (command) => threads.has(command.thread));
    if (stop) record = await stopCommand(this.#store, record);
    // The secret rules may have changed since the output was stored.
    const output = await caller.redact(readStoredOutput(this.#store, record), {
      command: record.title,
      access: record.access,
    });
    return { record, output, notes: [] };
  }

  async close(): Promise<void> {
    const commands = [...this.#commands.values()];
    for (const command of commands) command.stop();
    await Promise.allSettled(commands.map((command) => command.result));
    await this.#sandbox?.close();
  }

  async #confine({ access, background }: CommandRequest, caller: CommandCaller): Promise<Confinement | undefined> {
    if (access === 'unsandboxed') return undefined;
    const { program, policy } = caller.sandbox!;
    const { Sandbox } = await import('../../process/sandbox/sandbox.ts');
    this.#sandbox ??= new Sandbox(program, this.#home);
    // The first inspection of a long history takes a while, and the user may cancel the run during it.
    const pending = this.#sandbox.confine({ policy, env: caller.env, access, background });
    try {
      return await raceWithSignal(pending, caller.signal);
    } catch (error) {
      pending.then((confinement) => confinement.finish()).catch(() => {});
      throw error;
    }
  }
}

/** Waits until the command has ended, or has produced output and then paused, or `timeoutMs` has elapsed. */
async function waitForOutput(command: RunningCommand, timeoutMs: number, signal: AbortSignal): Promise<void> {
  let revision = command.log.revision;
  let lastOutputTime = Infinity;
  const hasSettled = (): boolean => {
    if (command.log.revision !== revision) [revision, lastOutputTime] = [command.log.revision, performance.now()];
    return performance.now() - lastOutputTime >= OUTPUT_SETTLE_MS;
  };
  await waitUntil(() => signal.aborted || !command.isRunning || hasSettled(), {
    intervalMs: POLL_INTERVAL_MS,
    timeoutMs,
  });
}
