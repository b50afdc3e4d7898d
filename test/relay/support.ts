import { submitApprovalAnswer } from '../../src/app/threads/inbox.ts';
import type { RelaySendRequest } from '../../src/contracts/relay.ts';
import type { TestApp } from '../support/app.ts';
import type { ScriptedReply } from '../support/model/server.ts';

type RelayTestApp = Pick<TestApp, 'app' | 'nextApproval'>;

export const getRevision = (testApp: RelayTestApp, thread: string) =>
  testApp.app.store.threads.require(thread).revision;

/** Returns a user's send request with the current revision, an idempotency key and an expiry. */
export function createSendRequest(
  testApp: RelayTestApp,
  thread: string,
  text: string,
  overrides: Partial<RelaySendRequest> = {},
): RelaySendRequest {
  const guards = { revision: getRevision(testApp, thread), key: text, expires_at: testApp.app.store.now() + 600_000 };
  return { thread, text, ...guards, ...overrides };
}

export function buildSendArgs({ thread, text, revision, key, expires_at }: RelaySendRequest) {
  const guards = ['--expected-revision', `${revision}`, '--idempotency-key', key!];
  return ['thread', 'send', thread, '--text', text, ...guards, '--expires-at', new Date(expires_at!).toISOString()];
}

/** Returns all thread state that a delivery could change. */
export function getDeliveryState({ app: { store } }: RelayTestApp, thread: string) {
  return {
    revision: store.threads.require(thread).revision,
    runs: store.runs.list(thread).length,
    messages: store.messages.listAfter(thread, 0).length,
    receipts: store.db.all('SELECT * FROM receipts').length,
    steering: store.db.all('SELECT * FROM steering').length,
  };
}

export const createToolCallReply = (name: string, input: object = {}): ScriptedReply => ({ calls: [{ name, input }] });

export async function answerNextApproval(testApp: RelayTestApp, decision: 'approve' | 'deny') {
  const approval = await testApp.nextApproval();
  return submitApprovalAnswer(testApp.app, approval.id, { decision, preview: approval.preview });
}

export function getStoredToolResults({ app }: RelayTestApp, run: { id: string }) {
  return app.store.messages.listByRun(run.id).flatMap((message) => (message.role === 'tool' ? [message.text] : []));
}
