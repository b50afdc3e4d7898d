import { VERSION } from '../../util/installation.ts';
import { getErrorMessage } from '../../contracts/errors.ts';
import { isRecord } from '../../process/json-lines.ts';
import { AgentProcess, type Launch } from '../external/agent-process.ts';
import type { Notification, MethodResults, ServerRequest } from './protocol.ts';

/** Codex records it as the originator of the threads that Waybill starts. */
export const CLIENT_NAME = 'waybill';

export interface AppServerListener {
  onNotification(notification: Notification): void;
  /** Resolves to undefined for an unsupported method. */
  onRequest(request: ServerRequest): Promise<object | undefined>;
}

/** A JSON-RPC client for a `codex app-server` process. */
export class AppServerClient {
  readonly program: AgentProcess;
  listener: AppServerListener | null = null;
  readonly #pending = new Map<unknown, (reply: Record<string, unknown>) => void>();
  #nextId = 1;

  constructor(launch: Launch) {
    this.program = new AgentProcess(launch, { message: (message) => this.#receive(message) });
  }

  /** Resolves to the Codex version, or null if it reports none. */
  async initialize(): Promise<string | null> {
    const { userAgent } = await this.call('initialize', {
      clientInfo: { name: CLIENT_NAME, title: 'Waybill', version: VERSION },
      // Dynamic tools are part of the experimental API.
      capabilities: {
        experimentalApi: true,
        optOutNotificationMethods: ['item/commandExecution/outputDelta', 'turn/diff/updated'],
      },
    });
    this.program.send({ method: 'initialized' });
    return /^[^/]*\/(\d+\.\d+\.\d+\S*)/.exec(String(userAgent))?.[1] ?? null;
  }

  async call<Method extends keyof MethodResults>(method: Method, params: object): Promise<MethodResults[Method]> {
    const id = this.#nextId++;
    const response = new Promise<Record<string, unknown>>((resolve) => this.#pending.set(id, resolve));
    this.program.send({ id, method, params });
    const { result, error } = await this.program.waitForResponse(response, method);
    if (isRecord(result)) return result as MethodResults[Method];
    throw await this.program.createError(
      'agent_rejected',
      `refused ${method}.`,
      isRecord(error) ? String(error.message) : '',
    );
  }

  #receive(message: Record<string, unknown>): void {
    if (message.method === undefined) {
      this.#pending.get(message.id)?.(message);
      this.#pending.delete(message.id);
    } else if (message.id === undefined) {
      this.listener?.onNotification({ method: message.method, params: message.params ?? {} } as Notification);
    } else {
      void this.#handleRequest(message.id, message as ServerRequest);
    }
  }

  async #handleRequest(id: unknown, request: ServerRequest): Promise<void> {
    try {
      const result = await this.listener?.onRequest(request);
      const methodNotFound = { code: -32_601, message: `Waybill does not support the method ${request.method}.` };
      this.program.send(result ? { id, result } : { id, error: methodNotFound });
    } catch (error) {
      this.program.send({ id, error: { code: -32_603, message: getErrorMessage(error) } });
    }
  }
}
