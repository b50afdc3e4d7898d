import type { ErrorCode } from '../../contracts/error-codes/index.ts';
import { createOperationError, getErrorMessage, type WaybillError } from '../../contracts/errors.ts';
import { formatBytes } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { type ProcessGroup, spawnProcessGroup } from '../../process/spawn.ts';
import { JsonLinesParser, type ParsedLine } from '../../process/json-lines.ts';
import { settlesWithin, raceWithSignal } from '../../util/promises.ts';

/** How long the process gets to save its session after stdin closes, and for its last output to arrive. */
const EXIT_TIMEOUT_MS = 1000;
const MAX_STDERR_CHARS = 4096;
const MAX_QUOTE_CHARS = 400;

export interface Launch {
  label: string;
  command: string[];
  cwd: string;
  env: Record<string, string>;
  /** Masks credentials in the program's output. */
  redactor: Redactor;
}

interface AgentProcessListener {
  message(message: Record<string, unknown>): void;
  /** Receives a line of stderr. Returning true excludes it from error messages. */
  log?(line: string): boolean;
}

/** An agent's process, which exchanges JSON Lines over stdio. Every cause of termination is reported as one error. */
export class AgentProcess {
  readonly launch: Launch;
  /** The time of its last output. */
  lastActivityAt = Date.now();
  readonly #group: ProcessGroup;
  readonly #ended = new AbortController();
  readonly #closed: Promise<unknown>;
  #failed = false;
  #stderrTail = '';

  constructor(launch: Launch, listener: AgentProcessListener) {
    this.launch = launch;
    this.#group = spawnProcessGroup(launch.command, { cwd: launch.cwd, env: launch.env });
    const { child } = this.#group;
    this.#closed = new Promise((resolve) => child.once('close', resolve).once('error', resolve));
    child.on('error', (error) => this.fail('agent_not_started', `could not be started: ${error.message}`));

    const lines = new JsonLinesParser(LIMITS.agentMessageBytes);
    child.stdout?.on('data', (chunk: Buffer) => this.#receive(lines.push(chunk), listener));
    child.stdout?.once('end', () => {
      this.#receive(lines.end(), listener);
      void this.#reportExit();
    });
    child.once('exit', () => void this.#reportExit());

    let partialLine = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      const stderrLines = (partialLine + text).split('\n');
      partialLine = stderrLines.pop()!.slice(-MAX_STDERR_CHARS);
      this.#stderrTail = [this.#stderrTail, ...stderrLines.filter((line) => !listener.log?.(line))]
        .join('\n')
        .slice(-MAX_STDERR_CHARS);
    });
    child.stderr?.once('end', () => (this.#stderrTail += `\n${partialLine}`));
  }

  get isRunning(): boolean {
    const { exitCode, signalCode } = this.#group.child;
    return !this.#failed && exitCode === null && signalCode === null;
  }

  send(message: object): void {
    this.#group.child.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  /** Waits for `promise`, unless the process exits or `signal` aborts first. */
  wait<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
    return raceWithSignal(raceWithSignal(promise, this.#ended.signal), signal);
  }

  /** Waits for the response to a request that needs no model call. Terminates the process on timeout. */
  async waitForResponse<T>(response: Promise<T>, method: string): Promise<T> {
    const timeoutMs = LIMITS.agentStartTimeoutMs;
    using _timer = setTimeout(
      () => this.fail('agent_hung', `did not respond to ${method} within the timeout of ${timeoutMs / 1000} s.`),
      timeoutMs,
    );
    return await this.wait(response);
  }

  /** Creates an error that quotes the agent's output, with credentials masked. */
  async createError(code: ErrorCode, description: string, quote: string, remedy?: string): Promise<WaybillError> {
    const masked = (await this.launch.redactor.redactText(quote.slice(0, MAX_STDERR_CHARS))).trim();
    const truncated = masked.length > MAX_QUOTE_CHARS ? `${masked.slice(0, MAX_QUOTE_CHARS)}…` : masked;
    return createOperationError(
      code,
      `${this.launch.label} ${description}${truncated && ` Output: ${truncated}`}`,
      remedy,
    );
  }

  /** Terminates the process and its descendants. Pending and later waits reject with this error. */
  fail(
    code: ErrorCode,
    description: string,
    quote = '',
    remedy = 'Retry the run: the thread continues in a new process.',
  ): void {
    if (this.#failed) return;
    this.#failed = true;
    void Promise.all([this.createError(code, description, quote, remedy), this.#group.stop()]).then(
      ([error]) => this.#ended.abort(error),
      (error: unknown) => this.#ended.abort(error),
    );
  }

  async stop(): Promise<void> {
    if (this.isRunning) {
      this.#failed = true;
      this.#ended.abort(createOperationError('agent_closed', `${this.launch.label} was closed.`));
      this.#group.child.stdin?.end();
      await settlesWithin(this.#closed, EXIT_TIMEOUT_MS);
    }
    await this.#group.stop();
  }

  #receive(lines: ParsedLine[], listener: AgentProcessListener): void {
    for (const line of lines) {
      if (this.#failed) return;
      this.lastActivityAt = Date.now();
      if (line.type === 'too_long') {
        this.fail(
          'agent_protocol',
          `printed a line that exceeds the limit of ${formatBytes(LIMITS.agentMessageBytes)}.`,
        );
      } else if (line.type === 'garbage') {
        const remedy = "Check the runner's command. Its standard output may carry protocol messages only.";
        this.fail('agent_protocol', 'printed a line that is not a protocol message.', line.text, remedy);
      } else {
        try {
          listener.message(line.message);
        } catch (error) {
          this.fail('agent_protocol', `sent a message that could not be handled: ${getErrorMessage(error)}.`);
        }
      }
    }
  }

  async #reportExit(): Promise<void> {
    await settlesWithin(this.#closed, EXIT_TIMEOUT_MS);
    const { exitCode, signalCode } = this.#group.child;
    const exitDescription = signalCode
      ? `was terminated by ${signalCode}`
      : exitCode === null
        ? 'closed stdout'
        : `exited with code ${exitCode}`;
    const lastLines = this.#stderrTail.split('\n').filter((line) => line.trim());
    this.fail('agent_exited', `${exitDescription} before it had finished.`, lastLines.slice(-3).join('\n'));
  }
}
