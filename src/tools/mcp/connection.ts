import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  type Tool,
} from '@modelcontextprotocol/client';
import * as v from 'valibot';
import { VERSION } from '../../util/installation.ts';
import { createOperationError, getErrorMessage } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { McpChannel } from './channel.ts';
import { HttpChannel } from './http-channel.ts';
import type { McpServerLaunchConfig } from './launch-config.ts';
import type { StartTimeoutMarker } from './start-timeout-marker.ts';
import { StdioChannel } from './stdio-channel.ts';

const listedToolSchema = v.object({
  name: v.string(),
  description: v.fallback(v.optional(v.string()), undefined),
  inputSchema: v.optional(v.unknown()),
});

export type ListedTool = v.InferOutput<typeof listedToolSchema>;

/**
 * A connection to one MCP server. If the server exits, fails or times out, the connection is closed and a
 * `WaybillError` is thrown, with secrets not yet masked.
 */
export class McpConnection {
  /**
   * The tools listed at startup. Later changes are ignored, because new tools would invalidate the provider's prompt
   * cache.
   */
  readonly tools: ListedTool[] = [];
  readonly #launch: McpServerLaunchConfig;
  readonly #timeoutMs: number;
  #channel!: McpChannel;
  #client!: Client;

  constructor(launch: McpServerLaunchConfig) {
    this.#launch = launch;
    const { timeout_s } = launch;
    this.#timeoutMs =
      timeout_s === undefined ? LIMITS.mcpTimeoutMs : Math.min(timeout_s * 1000, LIMITS.approvalTimeoutMs);
  }

  get isAlive(): boolean {
    return this.#channel.isAlive;
  }

  /** How the server asks for its tools to be used. */
  get instructions(): string | undefined {
    return this.#client.getInstructions();
  }

  async open(signal: AbortSignal, timeoutMarker: StartTimeoutMarker): Promise<void> {
    const usesShortTimeout = timeoutMarker.isRecent && LIMITS.mcpRestartTimeoutMs < this.#timeoutMs;
    const timeoutMs = usesShortTimeout ? LIMITS.mcpRestartTimeoutMs : this.#timeoutMs;
    try {
      await this.#connect(signal, timeoutMs);
      await this.#listTools(signal, timeoutMs);
      timeoutMarker.clear();
    } catch (error) {
      const problem = await this.#closeWithError(error);
      // The SDK also reports a cancellation as a timeout.
      signal.throwIfAborted();
      if (!isTimeout(error)) throw problem;
      if (usesShortTimeout) {
        const message = `The MCP server ${this.#launch.name} timed out at an earlier start, so it was terminated after a reduced timeout of ${LIMITS.mcpRestartTimeoutMs / 1000} s.`;
        throw createOperationError(
          'mcp_failed',
          message,
          'The full timeout applies again within an hour, or when its timeout_s changes.',
        );
      }
      timeoutMarker.set();
      throw problem;
    }
  }

  async call(tool: ListedTool, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    // The definition has no output schema, so a faulty one cannot discard the result of a call that has taken effect.
    const toolDefinition = { name: tool.name, inputSchema: { type: 'object', ...Object(tool.inputSchema) } } as Tool;
    const sendCall = (): Promise<CallToolResult> =>
      sendRequest(signal, this.#timeoutMs, (options) =>
        this.#client.callTool({ name: tool.name, arguments: input }, { ...options, toolDefinition }),
      );
    try {
      return await sendCall().catch(async (error: unknown) => {
        if (!(this.#channel instanceof HttpChannel && this.#channel.isSessionExpired(error))) throw error;
        await this.close();
        await this.#connect(signal, this.#timeoutMs);
        return sendCall();
      });
    } catch (error) {
      signal.throwIfAborted();
      const isHttpFailure = this.#channel instanceof HttpChannel && !(error instanceof ProtocolError);
      if (!this.isAlive || isTimeout(error) || isHttpFailure) throw await this.#closeWithError(error);
      return { content: [{ type: 'text', text: getErrorMessage(error) }], isError: true };
    }
  }

  /** Masks this connection's OAuth tokens, which the redactor does not know. */
  maskTokens(text: string): string {
    const tokens = this.#channel instanceof HttpChannel ? [...this.#channel.sentTokens] : [];
    return tokens.reduce((masked, token) => masked.replaceAll(token, '[masked]'), text);
  }

  close(): Promise<void> {
    return this.#channel.close();
  }

  async #connect(signal: AbortSignal, timeoutMs: number): Promise<void> {
    const launch = this.#launch;
    const connectOver = (channel: McpChannel, mode: 'legacy' | 'auto'): Promise<void> => {
      this.#channel = channel;
      this.#client = new Client({ name: 'waybill', version: VERSION }, { versionNegotiation: { mode } });
      return sendRequest(signal, timeoutMs, (options) => this.#client.connect(channel.transport, options));
    };
    if ('url' in launch) return connectOver(new HttpChannel(launch), 'auto');
    // An older program may exit or never answer if its first request is not `initialize`. A program that speaks only
    // the current protocol answers `initialize` with an error, and is then started again.
    try {
      await connectOver(new StdioChannel(launch), 'legacy');
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      await this.close();
      await connectOver(new StdioChannel(launch), 'auto');
    }
  }

  async #listTools(signal: AbortSignal, timeoutMs: number): Promise<void> {
    if (!this.#client.getServerCapabilities()?.tools) return;
    // The SDK would reject the whole list because of one tool's schema, so the tools are taken out before it validates.
    const { transport } = this.#channel;
    const { onmessage } = transport;
    transport.onmessage = (message, extra) => {
      if ('result' in message && Array.isArray(message.result?.tools)) this.#addTools(message.result.tools.splice(0));
      onmessage?.(message, extra);
    };
    let cursor: string | undefined;
    // The page count is limited too, because a faulty server may return empty pages indefinitely.
    for (let pageCount = 0; Math.max(pageCount, this.tools.length) <= LIMITS.loadMcpTools; pageCount++) {
      // `listTools` would fetch every page itself, regardless of `LIMITS.loadMcpTools`.
      const page = await sendRequest(signal, timeoutMs, (options) =>
        this.#client.request({ method: 'tools/list', params: { cursor } }, options),
      );
      if (!(cursor = page.nextCursor)) break;
    }
    transport.onmessage = onmessage;
  }

  #addTools(entries: unknown[]): void {
    for (const entry of entries.slice(0, LIMITS.loadMcpTools + 1)) {
      const tool = v.safeParse(listedToolSchema, entry);
      if (tool.success) this.tools.push(tool.output);
    }
  }

  async #closeWithError(error: unknown): Promise<Error> {
    const failure = this.#channel.describeFailure(error);
    failure.message = this.maskTokens(failure.message);
    await this.close();
    if (!isTimeout(error)) return failure;
    const outcome = 'url' in this.#launch ? '' : ' and was terminated';
    const message = `The MCP server ${this.#launch.name} did not respond within the timeout of ${this.#timeoutMs / 1000} s${outcome}.`;
    return createOperationError('mcp_failed', message, 'If it needs longer, raise its timeout_s.');
  }
}

/** Calls `send` with a signal of its own, because the SDK never removes its listener from a signal. */
async function sendRequest<T>(
  signal: AbortSignal,
  timeout: number,
  send: (options: { signal: AbortSignal; timeout: number }) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal.reason);
  signal.addEventListener('abort', abort);
  try {
    return await send({ signal: controller.signal, timeout });
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}
