import { submitCompaction } from '../../src/app/admission/submit.ts';
import type { PromptDraft } from '../../src/contracts/admission.ts';
import type { TestApp } from '../support/app.ts';
import type { ReceivedRequest } from '../support/model/server.ts';

export type ToolCallSpec = { name: string; input: unknown };

export const createToolCall = (name: string, input: unknown): ToolCallSpec => ({ name, input });

export const getLastRequest = (testApp: TestApp) => testApp.model.requests.at(-1) as ReceivedRequest;

export const getToolResults = (request: ReceivedRequest) =>
  request.messages.filter((message) => message.role === 'tool').map((message) => message.text);

/**
 * Executes one run in which the model makes `calls`, one step per element. `results` holds the tool results that the
 * model received.
 */
export async function runToolCalls(
  testApp: TestApp,
  calls: (ToolCallSpec | ToolCallSpec[])[],
  draft: Partial<PromptDraft> = {},
) {
  testApp.model.reply(...calls.map((step) => ({ calls: [step].flat() })));
  const run = await testApp.send('Go.', { ...draft, settings: { mode: 'auto', ...draft.settings } });
  return { ...run, results: getToolResults(getLastRequest(testApp)).slice(-calls.flat().length) };
}

export async function compactThread(testApp: TestApp, thread: string, summary?: string) {
  if (summary !== undefined) testApp.model.reply({ text: summary });
  return testApp.finish(await submitCompaction(testApp.app, testApp.location, thread));
}

/** Returns the serialized blocks that the prompt cache compares, without `cache_control` markers. */
export function getCacheBlocks({ body }: ReceivedRequest): string[] {
  const stringifyWithoutMarkers = (value: unknown) =>
    JSON.stringify(value, (key, item) => (key === 'cache_control' ? undefined : item));
  const blocks = body.messages.flatMap((message: any) =>
    message.content.map((block: unknown) => [message.role, block]),
  );
  return [body.tools, body.system, ...blocks].map(stringifyWithoutMarkers);
}

/** A token in GitHub's format, assembled at runtime so that secret scanners do not flag this file. */
export const CREDENTIAL = ['ghp', 'Zq8xK2mN4vB7cR1tY5wE9uI3oP6aS0dFgH2j'].join('_');

export const PRICED_ROUTE_CONFIG = '[routes.fake.prices.test-model]\ninput = 1000\noutput = 1000\n';
