// A minimal agent process for tests: `node scripted-agent.js acp|codex [behavior]`. It interprets each prompt as a
// command, and appends each request that it receives to the file named by AGENT_LOG.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable, Writable } from 'node:stream';

const [protocol, behavior] = process.argv.slice(2);
const logCall = (method, params) =>
  appendFileSync(process.env.AGENT_LOG, `${JSON.stringify({ pid: process.pid, method, params })}\n`);
const waitForever = () => new Promise(() => setInterval(() => {}, 1000));
let onInterrupt = () => {};

/** Simulates `failureMode` if it is one of the failure modes that both protocols share. */
async function simulateFailure(failureMode) {
  if (!['die', 'garbage', 'flood', 'hang'].includes(failureMode)) return;
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
  logCall('child', { pid: child.pid });
  if (failureMode === 'die')
    process.stderr.write(`out of memory with ${process.env.AGENT_KEY}\n`, () => process.exit(7));
  if (failureMode === 'garbage') process.stdout.write('Welcome to <agent>!\n');
  if (failureMode === 'flood') process.stdout.write(Buffer.alloc(33 << 20, 'x'));
  await waitForever();
}

async function runAcpAgent() {
  const { agent, ndJsonStream, RequestError } = await import('@agentclientprotocol/sdk');
  const registerLoggedHandler = (app, method, handler) =>
    app.onRequest(method, (context) => (logCall(method, context.params), handler(context)));
  const capabilities = behavior === 'bare' ? {} : { loadSession: true, promptCapabilities: { embeddedContext: true } };
  const availableModes = ['default', 'plan'].map((id) => ({ id, name: id }));
  const settings = behavior === 'bare' ? {} : { modes: { currentModeId: 'default', availableModes } };
  const app = agent({ name: 'scripted' }).onNotification('session/cancel', () => onInterrupt());

  registerLoggedHandler(app, 'initialize', () => ({
    protocolVersion: behavior === 'future' ? 9 : 1,
    agentCapabilities: capabilities,
  }));
  registerLoggedHandler(app, 'session/set_mode', () => ({}));
  registerLoggedHandler(app, 'session/new', () => {
    if (behavior === 'signed-out') throw RequestError.authRequired();
    return { sessionId: randomUUID(), ...settings };
  });
  registerLoggedHandler(app, 'session/load', async ({ params: { sessionId }, client }) => {
    if (process.env.AGENT_STALLS) await waitForever();
    if (behavior === 'forgetful') throw RequestError.resourceNotFound(sessionId);
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'REPLAYED' } };
    await client.notify('session/update', { sessionId, update });
    return settings;
  });
  registerLoggedHandler(app, 'session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const sendUpdate = (update) => client.notify('session/update', { sessionId, update });
    const sendText = (text) => sendUpdate({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    const [command, path] = prompt
      .findLast((block) => block.type === 'text')
      .text.replace(/^\[The request.*\n/, '')
      .split(' ');
    await simulateFailure(command);
    if (command === 'silent') return { stopReason: 'end_turn' };
    if (command === 'compacts')
      await sendUpdate({ sessionUpdate: 'compaction_update', compactionId: 'c', status: 'completed' });
    if (command === 'wait' || command === 'compacts') {
      await new Promise((done) => (onInterrupt = done));
      return { stopReason: 'cancelled' };
    }
    if (command === 'edit' || command === 'sneak') {
      const content = [{ type: 'diff', path: resolve(path), oldText: null, newText: 'new text\n' }];
      const toolCall = { toolCallId: 'edit.1', title: 'Edit', kind: 'edit', content };
      await sendUpdate({ sessionUpdate: 'tool_call', ...toolCall });
      const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
        kind,
        name: kind,
        optionId: kind,
      }));
      const permissionResponse =
        command === 'edit' && (await client.request('session/request_permission', { sessionId, toolCall, options }));
      const allowed = !permissionResponse || permissionResponse.outcome.optionId === 'allow_once';
      if (allowed) writeFileSync(path, 'new text\n');
      await sendUpdate({
        sessionUpdate: 'tool_call_update',
        toolCallId: 'edit.1',
        status: allowed ? 'completed' : 'failed',
      });
    }
    if (command === 'overlap') {
      await sendText('Looking.');
      for (const id of ['a', 'b'])
        await sendUpdate({ sessionUpdate: 'tool_call', toolCallId: id, title: id, name: 'odd.name' });
      const rawOutput = `key ${process.env.AGENT_KEY}, not ${process.env.FAKE_KEY}\n${readFileSync('api/.env')}${'more\n'.repeat(5000)}`;
      await sendUpdate({ sessionUpdate: 'tool_call_update', toolCallId: 'b', status: 'completed', rawOutput });
    }
    await sendText('Done');
    await sendText('.');
    return { stopReason: 'end_turn' };
  });
  app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
}

async function runCodexAgent() {
  const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
  const createThreadResult = (id) => ({
    thread: { id },
    instructionSources: [resolve('AGENTS.md')].filter(existsSync),
  });
  const handlers = {
    initialize: () => ({
      userAgent: { old: 'waybill/0.50.0', anonymous: 'codex' }[behavior] ?? 'waybill/1.2.3 (test)',
    }),
    'account/read': () => ({ account: { type: 'chatgpt' }, requiresOpenaiAuth: true }),
    'config/read': () => ({ config: {} }),
    'thread/start': () => createThreadResult(randomUUID()),
    'thread/resume': ({ threadId }) => createThreadResult(threadId),
    'turn/interrupt': () => (onInterrupt(), {}),
  };
  async function runTurn({ threadId, input }) {
    const id = randomUUID();
    const sendNotification = (method, params) => send({ method, params: { threadId, turnId: id, ...params } });
    sendNotification('turn/started', { turn: { id } });
    sendNotification('item/completed', { item: { type: 'userMessage', id, content: input } });
    await simulateFailure(input[0].text);
    if (input[0].text === 'wait') await new Promise((done) => (onInterrupt = done));
    else sendNotification('item/completed', { item: { type: 'agentMessage', id, text: 'Done.' } });
    sendNotification('turn/completed', {
      turn: { id, status: input[0].text === 'wait' ? 'interrupted' : 'completed' },
    });
  }
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    logCall(method, params);
    if (method === 'thread/resume' && process.env.AGENT_STALLS) await waitForever();
    if (id !== undefined) send({ id, result: handlers[method]?.(params) ?? {} });
    if (method === 'turn/start') void runTurn(params);
  }
}

logCall('started', {});
await simulateFailure(behavior);
await (protocol === 'acp' ? runAcpAgent() : runCodexAgent());
