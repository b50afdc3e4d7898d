import { once } from 'node:events';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import { createSignInLink } from '../../../server/sign-in-links.ts';
import { findRunningServer } from '../../../server/discovery.ts';
import type { Cli } from '../../cli.ts';
import { withStopSignal } from '../../stop-signal.ts';

const DEFAULT_PORT = 8091;

/** Serves the workbench until it is stopped. If one is already running, only prints a new sign-in link to it. */
export async function handleUi(cli: Cli, options: { port?: number; open: boolean }): Promise<void> {
  assertNotInsideRun(cli.env, 'Opening the workbench');
  const app = cli.open({ resident: true });
  const { location } = cli;
  const runningPort = await findRunningServer(app.home.root, options.port);
  if (runningPort !== null) return printSignInLink(cli, runningPort, options.open, 'is already running');

  const { serveWorkbench } = await import('../../../server/server.ts');
  const server = await serveWorkbench(app, location, options.port ?? DEFAULT_PORT);
  try {
    await withStopSignal((signal) =>
      Promise.all([
        once(signal, 'abort'),
        printSignInLink(cli, server.port, options.open, 'is running. Stop it with Ctrl+C'),
      ]),
    );
  } finally {
    await server.close();
  }
}

/**
 * Prints a sign-in link, and opens the browser if `shouldOpen`. The browser gets a separate link, since each is
 * single-use.
 */
async function printSignInLink(cli: Cli, port: number, shouldOpen: boolean, state: string): Promise<void> {
  const createLink = (): string => createSignInLink(cli.home.root, port, cli.location.project.id, cli.app.now());
  const url = createLink();
  cli.printResult({ url, port }, [`The workbench ${state}. This link signs one browser in:`, url]);
  if (shouldOpen) await (await import('../../../server/browser.ts')).openBrowser(createLink(), cli.env);
}
