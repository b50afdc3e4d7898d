import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { PassThrough, Readable, Writable } from 'node:stream';
import {
  client,
  type ContentBlock,
  ndJsonStream,
  type RequestPermissionRequest,
  type SessionUpdate,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { onTestFinished } from 'vitest';
import { getDistPath } from '../../src/util/installation.ts';
import type { TestApp } from '../support/app.ts';

/** Returns the id of the selected option, or null to cancel. `signal` aborts if Waybill withdraws the request. */
type PermissionHandler = (
  request: RequestPermissionRequest,
  signal: AbortSignal,
) => string | null | Promise<string | null>;

export function createResource(uri: string, text: string): ContentBlock {
  return { type: 'resource', resource: { uri, text } };
}

/** Starts the built `waybill acp` outside the project, as an editor may, and connects the SDK's client to it. */
export async function startEditor({ env, repo, home }: TestApp, onPermission: PermissionHandler = () => 'approve') {
  const child = spawn(process.execPath, [getDistPath('waybill.js'), 'acp'], { cwd: home, env });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  const updates: SessionUpdate[] = [];
  const permissionRequests: RequestPermissionRequest[] = [];
  const events = new EventEmitter();
  const input = Readable.toWeb(child.stdout.pipe(new PassThrough())) as ReadableStream<Uint8Array>;
  const { agent } = client({ name: 'editor' })
    .onNotification('session/update', ({ params }) => void (updates.push(params.update), events.emit('update')))
    .onRequest('session/request_permission', async ({ params, signal }) => {
      permissionRequests.push(params);
      const optionId = await onPermission(params, signal);
      return { outcome: optionId === null ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), input));
  const initialized = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  const sessionParams = { cwd: repo.root, mcpServers: [] };

  return {
    agent,
    child,
    exited,
    output,
    initialized,
    updates,
    permissionRequests,
    createSession: async () => (await agent.request('session/new', sessionParams)).sessionId,
    loadSession: (sessionId: string) => agent.request('session/load', { ...sessionParams, sessionId }),
    prompt: (sessionId: string, text: string, ...blocks: ContentBlock[]) =>
      agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...blocks] }),
    getText: (type: SessionUpdate['sessionUpdate'] = 'agent_message_chunk') => joinChunks(updates, type),
    /** Returns each tool call with its updates applied. */
    listToolCalls(): ToolCallUpdate[] {
      const calls = new Map<string, ToolCallUpdate>();
      for (const update of updates)
        if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
          calls.set(update.toolCallId, { ...calls.get(update.toolCallId), ...update });
      return [...calls.values()];
    },
    async waitForUpdate(type: SessionUpdate['sessionUpdate']) {
      for (;;) {
        const update = updates.find(({ sessionUpdate }) => sessionUpdate === type);
        if (update) return update;
        await once(events, 'update');
      }
    },
  };
}

function joinChunks(updates: SessionUpdate[], type: SessionUpdate['sessionUpdate']): string {
  return updates
    .map((update) => (update.sessionUpdate === type && 'content' in update ? Object(update.content).text : ''))
    .join('');
}
