import { expect } from 'vitest';
import type { PromptDraft } from '../../src/contracts/admission.ts';
import type { TestApp } from '../support/app.ts';
import { parseFileBodies } from '../support/frames.ts';

export const PROJECT_CONFIG_PATH = '.waybill/project.toml';

/** Executes one run, asserts that it completed, and returns its waybill and the request that the model received. */
export async function sendAndInspect(testApp: TestApp, draft: Partial<PromptDraft> = {}, prompt = 'Go.') {
  const { status, waybill, thread } = await testApp.send(prompt, draft);
  expect(status).toBe('completed');
  const request = testApp.model.requests.at(-1)!;
  return {
    thread,
    waybill,
    request,
    bodies: parseFileBodies(request.text),
    notice: /<(omitted-\w+)>\n([^]*?)\n<\/\1>/.exec(request.text)?.[2] ?? '',
    item: (id: string) => waybill.items.find((item) => item.id === id)!,
    /** Each item's omission code, or else its view. */
    outcomes: Object.fromEntries(waybill.items.map((item) => [item.id, item.omission?.code ?? item.view])),
  };
}
