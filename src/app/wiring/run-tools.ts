import { getDistPath } from '../../util/installation.ts';
import { getErrorCode, convertErrorToProblem, WaybillError } from '../../contracts/errors.ts';
import type { RelayDelivery, RelaySendRequest } from '../../contracts/relay.ts';
import type { HostTool, WorkspaceContext } from '../../contracts/runner.ts';
import type { UserSettings } from '../../contracts/settings.ts';
import { serveIpcRequests } from '../../relay/ipc.ts';
import { type RelayClient, THREAD_TOOLS } from '../../relay/tools.ts';
import { APPROVAL_NEEDED } from '../../tools/tool.ts';
import type { HostTools, ToolHost } from '../../runs/services.ts';
import type { App } from '../app.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';
import type { ProjectLocation } from '../project/location.ts';
import type { SendOptions } from '../relay/send.ts';

/** Creates the thread tools and MCP server tools for one run. Their modules are imported on first use. */
export function createRunTools(
  app: App,
  location: ProjectLocation,
  settings: { user: UserSettings; scope: WorkspaceContext },
  host: ToolHost,
): HostTools {
  const { run } = host;
  const env = { [THREAD_ENV_VAR]: run.thread };
  const actor = { type: 'agent' as const, thread: run.thread, run: run.id };
  const sendWithNotice = async (request: RelaySendRequest, signal: AbortSignal): Promise<RelayDelivery> => {
    const delivery = await createRelayClient(app, location, { actor, signal }).send(request);
    // The user may not be watching the target thread, and its run may wait for an approval.
    const message = `The message went to thread ${delivery.receipt.thread}. Whatever its run asks waits in the Inbox.`;
    if (!delivery.replayed) host.notice({ code: 'relayed', message });
    return delivery;
  };
  const relayClient: RelayClient = {
    ...createRelayClient(app, location, { actor }),
    send: (request) => sendWithNotice(request, host.signal),
  };
  const stopServingIpc = serveIpcRequests(app.store, run.id, (request, signal) =>
    sendWithNotice(request, signal).catch((error: unknown) => {
      // Without a notice, only the agent would see this error.
      if (getErrorCode(error) === APPROVAL_NEEDED) host.notice(convertErrorToProblem(error));
      throw error;
    }),
  );
  const hasServers = [settings.user, settings.scope.settings].some(
    (source) => Object.keys(source.mcp_servers).length > 0,
  );
  let servers: Promise<{ tools: HostTool[]; release(): void }> | undefined;

  return {
    env,
    threadTools: THREAD_TOOLS.map(({ name, description, parameters, run: call }) => ({
      name,
      description,
      parameters,
      call: (input) => call(Object(input), relayClient).catch(toFailedResult),
    })),
    threadToolServer: {
      command: [process.execPath, getDistPath('waybill.js'), '-C', location.workspace.root, 'mcp', '--threads-only'],
      env: { ...env, WAYBILL_HOME: app.home.root },
    },
    async loadMcpTools() {
      if (!hasServers) return [];
      servers ??= import('./mcp-servers.ts').then(({ loadMcpServerTools: serverTools }) =>
        serverTools(app, location, settings, host),
      );
      return (await servers).tools;
    },
    async close() {
      await stopServingIpc();
      (await servers?.catch(() => undefined))?.release();
    },
  };
}

export function createRelayClient(app: App, location: ProjectLocation, options: SendOptions): RelayClient {
  const importSendModule = () => import('../relay/send.ts');
  return {
    loadReadContext: async () => (await import('../relay/read.ts')).loadRelayReadContext(app, location),
    preview: async (request) => (await importSendModule()).previewSend(app, location, request, options),
    send: async (request) => (await importSendModule()).sendToThread(app, location, request, options),
  };
}

/**
 * Converts a `WaybillError` to a failed tool result. `APPROVAL_NEEDED` fails the run instead, as for any other tool.
 */
function toFailedResult(error: unknown): { text: string; failed: true } {
  if (!(error instanceof WaybillError)) throw error;
  if (error.code === APPROVAL_NEEDED) throw new WaybillError('failed', error);
  return { text: JSON.stringify({ error: convertErrorToProblem(error) }), failed: true };
}
