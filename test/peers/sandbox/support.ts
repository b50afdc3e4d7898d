import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { submitApprovalDecision } from '../../../src/app/threads/approvals.ts';
import type { PromptDraft } from '../../../src/contracts/admission.ts';
import type { CommandAccess } from '../../../src/contracts/commands.ts';
import { createToolCall, runToolCalls } from '../../agent/support.ts';
import { createTestApp, type TestApp, type TestAppOptions } from '../../support/app.ts';
import { createTestDirectory } from '../../support/repo.ts';

/** Lowercase words, so that only the sandbox and not the redactor can keep it from the model. */
export const SECRET = 'marmalade';
/** `SECRET` after `ROT13`, which no output filter recognizes. */
export const ENCODED_SECRET = 'zneznynqr';
export const ROT13 = `tr a-z n-za-m`;

export const NEVER_SEND_FILES = {
  '.waybill/project.toml': '[context]\nnever_send = ["customers/**", "config/prod.yml"]\n',
};

/** Creates an app with the sandbox on and a scratch home directory that contains `homeFiles`. */
export async function createSandboxApp(options: TestAppOptions & { homeFiles?: Record<string, string> } = {}) {
  const userHome = createTestDirectory(options.homeFiles);
  const testApp = await createTestApp({
    ...options,
    env: { WAYBILL_SANDBOX: '', HOME: userHome.root, ...options.env },
  });
  return Object.assign(testApp, { userHome });
}

/** Runs each of `commands` at `access` in one run of mode `auto`, and returns what the model received. */
export async function runCommands(
  testApp: TestApp,
  access: CommandAccess,
  commands: string[],
  draft: Partial<PromptDraft> = {},
): Promise<string[]> {
  const calls = commands.map((command) => createToolCall('shell', { command, access }));
  return (await runToolCalls(testApp, [calls], draft)).results;
}

export async function answerNextApproval(testApp: TestApp, answer: Parameters<typeof submitApprovalDecision>[2]) {
  return submitApprovalDecision(testApp.app, (await testApp.nextApproval()).id, answer);
}

/** Starts an HTTP server on the host's loopback, or on the Unix socket `socketPath`, that answers `pong`. */
export async function startHostServer(socketPath?: string): Promise<number> {
  const server = createServer((_, response) => response.end('pong'));
  await once(socketPath ? server.listen(socketPath) : server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

export const formatConnectCommand = (port: number) => `exec 3<>/dev/tcp/127.0.0.1/${port}`;
export const formatFetchCommand = (url: string) =>
  `node -e "fetch('${url}').then(async (r) => console.log(r.status, await r.text()))"`;
