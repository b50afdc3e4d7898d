import type { CommandRecord, CommandResult } from '../../contracts/commands.ts';
import { getErrorMessage } from '../../contracts/errors.ts';
import type { Env } from '../../contracts/settings.ts';
import type { Confinement } from '../../process/sandbox/sandbox.ts';
import { streamShellCommand } from '../../process/shell.ts';
import type { Store } from '../../store/store.ts';
import { settlesWithin } from '../../util/promises.ts';
import { formatCommandOwner } from './command-records.ts';
import { OutputLog } from './output-log.ts';

/** How often output is published and a stop request is checked. */
const MONITOR_INTERVAL_MS = 250;
/** The check of a background command's sandbox takes at most about 1/50 of the time. */
const SANDBOX_CHECK = { minIntervalMs: 1000, intervalPerDuration: 50 };
/** How much of the end of the output is searched for the sandbox's errors. A pipeline can hide a failure. */
const EXPLAINED_CHARS = { afterFailure: 64 * 1024, otherwise: 2048 };

interface RunningCommandOptions {
  store: Store;
  record: CommandRecord;
  command: string;
  cwd: string;
  env: Env;
  confinement?: Confinement;
  /** Stops a foreground command. A background command outlives its run. */
  limits?: { signal: AbortSignal; timeoutMs: number };
  redact(output: string): Promise<string>;
}

/** One command of this process, from its start until its output is stored. */
export class RunningCommand {
  readonly log: OutputLog = new OutputLog();
  /** Settles when the command has ended and its record is final. */
  readonly result: Promise<CommandResult>;
  readonly #options: RunningCommandOptions;
  readonly #stopping = new AbortController();
  readonly #notes: string[] = [];
  #hasEnded = false;

  constructor(options: RunningCommandOptions) {
    this.#options = options;
    this.result = this.#execute();
  }

  get isRunning(): boolean {
    return !this.#hasEnded;
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** Returns the output so far, or the final result if the command has ended or must stop. */
  async read(): Promise<CommandResult> {
    const { record, confinement, redact } = this.#options;
    await this.checkSandbox();
    if (this.#hasEnded || this.#stopping.signal.aborted) return this.result;
    const output = await redact(this.log.getText());
    return { record, output, notes: confinement?.explain(output.slice(-EXPLAINED_CHARS.otherwise)) ?? [] };
  }

  /** Stops the command if its sandbox no longer covers the workspace. */
  async checkSandbox(): Promise<void> {
    if (this.#hasEnded || this.#stopping.signal.aborted) return;
    const reason = await this.#options.confinement?.findStopReason();
    if (!reason || this.#hasEnded || this.#stopping.signal.aborted) return;
    this.#notes.push(reason);
    this.stop();
  }

  async #execute(): Promise<CommandResult> {
    const { store, record, command, cwd, env, confinement, limits, redact } = this.#options;
    const signal = AbortSignal.any([this.#stopping.signal, ...(limits ? [limits.signal] : [])]);
    let outcome: Pick<CommandRecord, 'status' | 'exit_code'> = { status: 'stopped', exit_code: null };
    let failure: unknown;
    try {
      store.commands.create(record, formatCommandOwner(process.pid));
      const options = { cwd, env, signal, timeoutMs: limits?.timeoutMs, wrapper: confinement?.wrapper };
      const execution = streamShellCommand(command, options, (chunk) => this.log.write(chunk));
      await this.#monitor(execution);
      const { exit_code, timed_out } = await execution;
      const wasStopped = exit_code === null && signal.aborted;
      outcome = { status: timed_out ? 'timed_out' : wasStopped ? 'stopped' : 'exited', exit_code };
    } catch (error) {
      failure = error;
    }
    this.#hasEnded = true;
    this.log.end();
    const sandboxNotes = await confinement?.finish().catch((error: unknown) => [getErrorMessage(error)]);
    // A stop reason is stored with the output, where the user and a later run find it.
    const output = await redact(this.log.getText() + this.#notes.map((note) => `\n[sandbox: ${note}]\n`).join(''));
    const finalRecord = store.db.transaction(() => {
      if (!store.commands.get(record.id)) return { ...record, ...outcome };
      const digest = store.bodies.put(record.thread, output);
      const finished = { ...record, ...outcome, output: digest, ended_at: store.now() };
      store.commands.finish(finished);
      return finished;
    });
    if (failure) throw failure;
    const explainedChars = outcome.exit_code === 0 ? EXPLAINED_CHARS.otherwise : EXPLAINED_CHARS.afterFailure;
    const hints = confinement?.explain(output.slice(-explainedChars)) ?? [];
    return { record: finalRecord, output, notes: [...(sandboxNotes ?? []), ...hints] };
  }

  /** Until `execution` settles, publishes the output and watches for a reason to stop. */
  async #monitor(execution: Promise<unknown>): Promise<void> {
    const { store, record, redact } = this.#options;
    let nextCheckTime = performance.now() + SANDBOX_CHECK.minIntervalMs;
    while (!(await settlesWithin(execution, MONITOR_INTERVAL_MS))) {
      try {
        if (store.commands.shouldStop(record.id)) this.stop();
        if (record.background && performance.now() >= nextCheckTime) {
          const start = performance.now();
          await this.checkSandbox();
          const intervalMs = (performance.now() - start) * SANDBOX_CHECK.intervalPerDuration;
          nextCheckTime = performance.now() + Math.min(Math.max(intervalMs, SANDBOX_CHECK.minIntervalMs), 5000);
        }
        const text = this.log.takeLiveText();
        if (text) store.commands.publishOutput(record, await redact(text));
      } catch (error) {
        if (!this.#stopping.signal.aborted) this.#notes.push(`The command was stopped: ${getErrorMessage(error)}`);
        this.stop();
      }
    }
  }
}
