import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { App } from '../app/app.ts';
import type { ProjectLocation } from '../app/project/location.ts';
import { resumeQueuedRuns } from '../app/recovery.ts';
import { getErrorCode, createOperationError } from '../contracts/errors.ts';
import { logAutomationError } from './routes/automations.ts';
import { registerServer } from './discovery.ts';
import { createHttpApp } from './http-app.ts';
import { SelectionWatcher } from './selection-watcher.ts';

export interface WorkbenchServer {
  port: number;
  /** Stops serving. The app stays open. */
  close(): Promise<void>;
}

/**
 * Serves the workbench on loopback. Requests without a `project` parameter use the project at `start`. A
 * `requestedPort` of 0 selects any free port.
 */
export async function serveWorkbench(
  app: App,
  start: ProjectLocation,
  requestedPort: number,
): Promise<WorkbenchServer> {
  const server = await listenOnLoopback(requestedPort);
  const { port } = server.address() as AddressInfo;
  const watcher = new SelectionWatcher(app.home.config, () => app.events.notifyWaiters());
  const closing = new AbortController();
  const { fetch } = createHttpApp({ app, start, watcher, closing: closing.signal }, port);
  // The provider SDKs share this process, and expect Node's own Request and Response.
  server.on('request', getRequestListener(fetch, { overrideGlobalObjects: false }));
  const unregister = registerServer(app.home.root, port, app.queue.holder);

  resumeQueuedRuns(app);
  import('../app/automation/schedules.ts').then(
    ({ runSchedulerLoop: keepTicking }) => keepTicking(app, closing.signal, logAutomationError),
    logAutomationError,
  );

  return {
    port,
    async close() {
      closing.abort();
      unregister();
      watcher.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function listenOnLoopback(port: number): Promise<Server> {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    const remedy = 'Choose another with --port N, or any free one with --port 0.';
    if (getErrorCode(error) === 'EADDRINUSE')
      throw createOperationError('port_taken', `Another program is using port ${port}.`, remedy);
    if (getErrorCode(error) === 'EACCES')
      throw createOperationError('port_denied', `Permission denied to listen on port ${port}.`, remedy);
    throw error;
  }
}
