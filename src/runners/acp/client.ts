import type { ErrorCode } from '../../contracts/error-codes/index.ts';
import {
  type AnyMessage,
  client,
  type ClientContext,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { WaybillError } from '../../contracts/errors.ts';
import { AgentProcess, type Launch } from '../external/agent-process.ts';
import { createSignedOutBlocker } from '../external/capabilities.ts';
import type { AcpProfile } from './profiles.ts';

const AUTH_REQUIRED = -32_000;

export interface AcpListener {
  onUpdate(notification: SessionNotification): void;
  onPermissionRequest(request: RequestPermissionRequest): Promise<RequestPermissionResponse>;
  onLog(line: string): void;
}

/** The SDK's client, connected to an agent's process. It offers the agent no file system or terminal capability. */
export class AcpClient {
  readonly program: AgentProcess;
  readonly agent: ClientContext;
  /** If null, updates are dropped: those of a loading session only replay its history. */
  listener: AcpListener | null = null;
  /** The slash commands that the agent advertises. */
  commands: string[] | null = null;
  readonly #profile: AcpProfile;

  constructor(launch: Launch, profile: AcpProfile) {
    this.#profile = profile;
    let incoming: ReadableStreamDefaultController<AnyMessage>;
    const readable = new ReadableStream<AnyMessage>({ start: (controller) => void (incoming = controller) });
    this.program = new AgentProcess(launch, {
      message: (message) => incoming.enqueue(message as AnyMessage),
      log: (line) => {
        this.listener?.onLog(line);
        return profile.compaction === 'log' && line.includes(' level=INFO ');
      },
    });
    const writable = new WritableStream<AnyMessage>({ write: (message) => this.program.send(message) });
    this.agent = client({ name: 'waybill' })
      .onNotification('session/update', ({ params }) => this.#handleUpdate(params))
      .onRequest(
        'session/request_permission',
        ({ params }) => this.listener?.onPermissionRequest(params) ?? { outcome: { outcome: 'cancelled' } },
      )
      .connect({ readable, writable }).agent;
  }

  /** Sends a request that involves no model call. */
  async call<Result>(method: string, params: object): Promise<Result> {
    try {
      return ((await this.program.waitForResponse(this.agent.request(method, params), method)) ?? {}) as Result;
    } catch (error) {
      if (error instanceof RequestError && error.code === AUTH_REQUIRED)
        throw new WaybillError('refused', createSignedOutBlocker(this.#profile));
      throw await this.translateError(error, 'agent_rejected', `refused ${method}.`);
    }
  }

  /** Converts the agent's error reply to a `WaybillError`, and returns any other error unchanged. */
  async translateError(error: unknown, code: ErrorCode, summary: string): Promise<unknown> {
    if (!(error instanceof RequestError)) return error;
    const detail = error.data === undefined ? error.message : `${error.message} ${JSON.stringify(error.data)}`;
    if (error.code === AUTH_REQUIRED)
      return this.program.createError('auth', 'could not sign in.', detail, this.#profile.login);
    return this.program.createError(code, summary, detail);
  }

  #handleUpdate(notification: SessionNotification): void {
    const { update } = notification;
    if (update.sessionUpdate === 'available_commands_update')
      this.commands = update.availableCommands.map(({ name }) => name);
    else this.listener?.onUpdate(notification);
  }
}
