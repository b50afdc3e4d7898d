// Uses the SDK's low-level server, because the tools already have JSON schemas and the high-level server accepts only
// zod schemas.
import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  type Implementation,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { App } from '../app/app.ts';
import type { ProjectLocation } from '../app/project/location.ts';
import { createRelayClient } from '../app/wiring/run-tools.ts';
import { VERSION } from '../util/installation.ts';
import { convertErrorToProblem } from '../contracts/errors.ts';
import type { ToolResult } from '../contracts/messages.ts';
import { type RelayClient, THREAD_TOOLS } from '../relay/tools.ts';
import type { Tool } from '../tools/tool.ts';
import { CONTEXT_TOOLS, type ContextToolCall } from './context-tools.ts';

/** Clients time out after about a minute without progress, and `thread_send` waits for the user's approval. */
const PROGRESS_INTERVAL_MS = 10_000;
const MAX_CLIENT_NAME_CHARS = 60;

/** The state that the servers of one connection share. */
interface ServerContext {
  app: App;
  location: ProjectLocation;
  threadsOnly: boolean;
  pendingCalls: Set<Promise<CallToolResult>>;
  inputEnded: AbortSignal;
}

/**
 * Serves MCP on standard input and output until the input ends or `stop` is aborted. The client's first request selects
 * the protocol version.
 */
export async function serveMcp(
  app: App,
  startLocation: ProjectLocation,
  options: { threadsOnly: boolean; stop: AbortSignal },
): Promise<void> {
  // Results use root-relative paths, so a client's paths are resolved against the workspace root too.
  const location = { ...startLocation, directory: startLocation.workspace.root };
  const pendingCalls = new Set<Promise<CallToolResult>>();
  const inputEnded = new AbortController();
  const context = { app, location, threadsOnly: options.threadsOnly, pendingCalls, inputEnded: inputEnded.signal };

  // The transport closes when its input ends, which would discard the responses to pending calls.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input);
  const connection = serveStdio(() => createServer(context), { transport });
  await new Promise((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => resolve(onclose?.());
    process.stdin.once('end', resolve);
    options.stop.addEventListener('abort', resolve);
  });
  // The SDK starts a handler, and writes its response, a few microtasks later.
  await setImmediate();
  inputEnded.abort();
  await Promise.all(pendingCalls);
  await setImmediate();
  await connection.close();
  process.stdin.unpipe(input);
}

function createServer({ app, location, threadsOnly, pendingCalls, inputEnded }: ServerContext): Server {
  const tools: Tool<RelayClient & ContextToolCall>[] = [...THREAD_TOOLS, ...(threadsOnly ? [] : CONTEXT_TOOLS)];
  const server = new Server({ name: 'waybill', version: VERSION }, { capabilities: { tools: {} } });

  server.setRequestHandler('tools/list', () => ({
    tools: tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: { ...parameters, type: 'object' as const },
      annotations: { readOnlyHint: name !== 'thread_send' },
    })),
  }));

  server.setRequestHandler('tools/call', ({ params }, { mcpReq: { signal, notify, envelope } }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);
    // From protocol 2026-07-28, each request identifies the client.
    const client = (Object(envelope)[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
    const name = (client?.name ?? 'without a name').slice(0, MAX_CLIENT_NAME_CHARS);
    // After the input ends, a pending read still completes, but a pending send is cancelled.
    const sendSignal = AbortSignal.any([signal, inputEnded]);
    const relayClient = createRelayClient(app, location, {
      actor: { type: 'client', name },
      detached: true,
      signal: sendSignal,
    });

    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const timer = setInterval(() => {
      if (progressToken === undefined) return;
      void notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress } });
    }, PROGRESS_INTERVAL_MS);
    const call = toCallToolResult(tool.run(params.arguments ?? {}, { ...relayClient, app, location, signal })).finally(
      () => {
        clearInterval(timer);
        pendingCalls.delete(call);
      },
    );
    pendingCalls.add(call);
    return call;
  });
  return server;
}

async function toCallToolResult(call: Promise<ToolResult>): Promise<CallToolResult> {
  const { text, failed } = await call.catch((error: unknown) => ({
    text: JSON.stringify({ error: convertErrorToProblem(error) }),
    failed: true,
  }));
  return { content: [{ type: 'text', text }], isError: failed };
}
