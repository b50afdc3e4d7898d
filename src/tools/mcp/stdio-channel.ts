import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { createOperationError, getErrorCode, getErrorMessage, type WaybillError } from '../../contracts/errors.ts';
import { formatBytes } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { type ProcessGroup, spawnProcessGroup } from '../../process/spawn.ts';
import { JsonLinesParser } from '../../process/json-lines.ts';
import type { McpChannel } from './channel.ts';
import type { StdioLaunchConfig } from './launch-config.ts';

const MAX_STDERR_CHARS = 4000;

/**
 * An MCP stdio transport that terminates the whole process group. The SDK's transport would leave child processes
 * running.
 */
export class StdioChannel implements Transport, McpChannel {
  readonly transport: Transport = this;
  onclose?: () => void;
  onmessage?: Transport['onmessage'];
  /** How the process ended, as a predicate such as "exited with code 1". Null while it runs. */
  #exitReason: string | null = null;
  /** The end of its stderr, with secrets not masked. */
  #stderrTail = '';
  readonly #launch: StdioLaunchConfig;
  #group: ProcessGroup | undefined;

  constructor(launch: StdioLaunchConfig) {
    this.#launch = launch;
  }

  get isAlive(): boolean {
    return this.#exitReason === null;
  }

  describeFailure(error: unknown): WaybillError {
    const hasExited = this.#exitReason !== null && this.#exitReason !== 'was stopped';
    const cause = hasExited ? this.#exitReason : `failed: ${getErrorMessage(error)}`;
    const output = this.#stderrTail.trim();
    return createOperationError(
      'mcp_failed',
      `The MCP server ${this.#launch.name} ${cause}.${output && ` It printed: ${output}`}`,
    );
  }

  async start(): Promise<void> {
    const { command, cwd, env } = this.#launch;
    const { child } = (this.#group = spawnProcessGroup(command, { cwd, env }));
    const lines = new JsonLinesParser(LIMITS.agentMessageBytes);
    child.stdout!.on('data', (chunk: Buffer) => {
      // Many servers log to stdout, so lines that are not messages are ignored.
      for (const line of lines.push(chunk)) {
        if (line.type === 'message') this.onmessage?.(line.message as JSONRPCMessage);
        if (line.type === 'too_long')
          this.#markClosed(`sent a message that exceeds the limit of ${formatBytes(LIMITS.agentMessageBytes)}`);
      }
    });
    child.stderr!.setEncoding('utf8').on('data', (text: string) => {
      this.#stderrTail = (this.#stderrTail + text).slice(-MAX_STDERR_CHARS);
    });
    child.on('error', (error) => this.#markClosed(`could not be started (${getErrorCode(error)})`));
    child.on('close', (code, signal) =>
      this.#markClosed(signal ? `was terminated by ${signal}` : `exited with code ${code}`),
    );
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#group?.child.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.#markClosed('was stopped');
    this.#group?.child.stdin?.end();
    await this.#group?.stop();
  }

  #markClosed(exitReason: string): void {
    if (this.#exitReason) return;
    this.#exitReason = exitReason;
    this.onclose?.();
  }
}
