import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  agent,
  type AgentContext,
  type InitializeResponse,
  type ListSessionsRequest,
  type ListSessionsResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type ResumeSessionRequest,
} from '@agentclientprotocol/sdk';
import type { App } from '../app/app.ts';
import { formatProblem } from '../app/format/waybill.ts';
import { type ProjectLocation, resolveProjectLocation } from '../app/project/location.ts';
import { listEditorThreads, reserveThreadId } from '../app/threads/editor-threads.ts';
import { convertErrorToProblem, createUsageError, WaybillError } from '../contracts/errors.ts';
import { VERSION } from '../util/installation.ts';
import { EditorSession } from './session.ts';

const RPC_ERROR_CODES = { invalidParams: -32602, internal: -32603, notFound: -32002 };

const INITIALIZE_RESPONSE: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: 'waybill', title: 'Waybill', version: VERSION },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { embeddedContext: true, image: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
  authMethods: [],
};

/** Serves ACP on standard input and output until the input ends or `stop` aborts, and then cancels its open runs. */
export async function serveAcp(app: App, stop: AbortSignal): Promise<void> {
  const sessions = new Map<string, EditorSession>();
  const pendingRequests = new Set<Promise<unknown>>();

  function handleRequest<T>(operation: () => T | Promise<T>): Promise<T> {
    const request = Promise.try(operation)
      .catch((error: unknown) => Promise.reject(toRequestError(error)))
      .finally(() => pendingRequests.delete(request));
    pendingRequests.add(request);
    return request;
  }

  function requireSession(id: string): EditorSession {
    const session = sessions.get(id);
    if (session) return session;
    throw createUsageError('unknown_thread', `Session ${id} is not open.`, 'Load it, or start a new one.');
  }

  async function openSession(client: AgentContext, request: ResumeSessionRequest, history?: { replay: boolean }) {
    const { sessionId, cwd, mcpServers = [] } = request;
    const location = resolveSessionLocation(app, cwd);
    const session = sessions.get(sessionId) ?? new EditorSession(app, client, location, sessionId);
    if (history) session.attachThread(history);
    const state = await session.open(mcpServers.map(({ name }) => name));
    sessions.set(sessionId, session);
    return state;
  }

  const connection = agent({ name: 'waybill' })
    .onRequest('initialize', () => INITIALIZE_RESPONSE)
    .onRequest('session/new', ({ client, params }) =>
      handleRequest(async () => {
        const sessionId = reserveThreadId();
        return { sessionId, ...(await openSession(client, { ...params, sessionId })) };
      }),
    )
    .onRequest('session/load', ({ client, params }) =>
      handleRequest(() => openSession(client, params, { replay: true })),
    )
    .onRequest('session/resume', ({ client, params }) =>
      handleRequest(() => openSession(client, params, { replay: false })),
    )
    .onRequest('session/list', ({ params }) => handleRequest(() => listSessions(app, params)))
    .onRequest('session/set_mode', ({ params }) =>
      handleRequest(() => requireSession(params.sessionId).setMode(params.modeId)),
    )
    .onRequest('session/prompt', ({ params, signal }) =>
      handleRequest(async () => ({
        stopReason: await requireSession(params.sessionId).handlePrompt(params.prompt, signal),
      })),
    )
    .onRequest('session/close', ({ params }) => {
      sessions.get(params.sessionId)?.cancelPrompts();
      sessions.delete(params.sessionId);
    })
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancelPrompts())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  stop.addEventListener('abort', () => connection.close());
  await connection.closed;
  for (const session of sessions.values()) session.cancelPrompts();
  await Promise.allSettled(pendingRequests);
  process.stdin.destroy();
}

function resolveSessionLocation(app: App, cwd: string): ProjectLocation {
  if (!isAbsolute(cwd)) throw createUsageError('bad_usage', `cwd must be an absolute path; received "${cwd}".`);
  return resolveProjectLocation(app, cwd);
}

function listSessions(app: App, { cwd, cursor }: ListSessionsRequest): ListSessionsResponse {
  const page = listEditorThreads(app, cwd ? resolveSessionLocation(app, cwd) : null, cursor ?? undefined);
  return {
    sessions: page.items.map(({ id, home, title, updated_at }) => ({
      sessionId: id,
      cwd: cwd || home,
      title: title || null,
      updatedAt: new Date(updated_at).toISOString(),
    })),
    nextCursor: page.cursor,
  };
}

/** Editors show only an error's message, so it includes the remedy. `data` has Waybill's error code. */
function toRequestError(error: unknown): RequestError {
  const problem = convertErrorToProblem(error);
  const isUsageError = error instanceof WaybillError && error.kind === 'usage';
  const kind = problem.code === 'unknown_thread' ? 'notFound' : isUsageError ? 'invalidParams' : 'internal';
  return new RequestError(RPC_ERROR_CODES[kind], formatProblem(problem), { code: problem.code });
}
