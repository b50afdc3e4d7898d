// A run's shell and its MCP tool server have no provider keys and may exit at any time, so they do not deliver
// messages. They write the request to the store, and the process that owns the run delivers it.
import {
  type ErrorKind,
  type Problem,
  convertErrorToProblem,
  createRefusalError,
  WaybillError,
} from '../contracts/errors.ts';
import type { RelayDelivery, RelaySendRequest } from '../contracts/relay.ts';
import { interruptOrphanedRuns } from '../runs/finalize.ts';
import type { Store } from '../store/store.ts';
import { waitUntil } from '../util/wait.ts';

type IpcResponse = { delivery: RelayDelivery } | { kind: ErrorKind; problem: Problem };
type DeliverFunction = (request: RelaySendRequest, signal: AbortSignal) => Promise<RelayDelivery>;

export async function sendViaRunOwner(
  store: Store,
  run: { thread: string; run: string },
  request: RelaySendRequest,
  signal: AbortSignal,
): Promise<RelayDelivery> {
  if (request.attachments?.some((attachment) => 'bytes' in attachment))
    throw createRefusalError('outside_workspace', 'From inside a run, only files of the project can be attached.');
  const id = store.ipcRequests.enqueue(run.run, JSON.stringify(request));
  const pollDelivery = (): RelayDelivery | undefined => {
    interruptOrphanedRuns(store, run.thread);
    // The status is read before the response, so that the response of a run that has just ended is not missed.
    const isActive = store.runs.get(run.run)?.status === 'running';
    const response: IpcResponse | null = JSON.parse(store.ipcRequests.getResponse(id) ?? 'null');
    if (response && 'delivery' in response) return response.delivery;
    if (response) throw new WaybillError(response.kind, response.problem);
    if (!isActive) throw createRefusalError('no_active_run', 'The run that was sending has ended.');
    return undefined;
  };
  return waitUntil(pollDelivery, { source: store.events, signal }).finally(() => store.ipcRequests.remove(id));
}

/** Serves the IPC requests of `run` until the returned function is called. */
export function serveIpcRequests(store: Store, run: string, deliver: DeliverFunction): () => Promise<void> {
  const inFlight = new Map<string, { stop: AbortController; done: Promise<unknown> }>();
  let serving = true;

  const serve = async (): Promise<void> => {
    for (; serving; await store.events.waitForChange()) {
      for (const [id, { stop }] of inFlight) if (!store.ipcRequests.isAwaited(id)) stop.abort();
      for (const { id, request } of store.ipcRequests.dequeue(run)) {
        const stop = new AbortController();
        const done = toIpcResponse(deliver(JSON.parse(request), stop.signal))
          .then((response) => store.ipcRequests.respond(id, JSON.stringify(response)))
          .catch(ignoreStoreError)
          .finally(() => inFlight.delete(id));
        inFlight.set(id, { stop, done });
      }
    }
    // Erases the text of any request that arrived too late.
    store.ipcRequests.dequeue(run);
  };
  void serve().catch(ignoreStoreError);

  return async () => {
    serving = false;
    for (const { stop } of inFlight.values()) stop.abort();
    await Promise.all([...inFlight.values()].map(({ done }) => done));
  };
}

async function toIpcResponse(delivery: Promise<RelayDelivery>): Promise<IpcResponse> {
  try {
    return { delivery: await delivery };
  } catch (error) {
    return { kind: error instanceof WaybillError ? error.kind : 'failed', problem: convertErrorToProblem(error) };
  }
}

/** The run's next write fails with the same store error and ends the run. */
function ignoreStoreError(): void {}
