import { loadAdmittedContext } from '../../src/app/context/preview.ts';
import type { Run } from '../../src/contracts/records.ts';
import type { TestApp } from '../support/app.ts';
import { generateLines } from '../support/frames.ts';
import type { ReceivedRequest, ScriptedReply } from '../support/model/server.ts';

/** A model whose provider clears tool results and refreshes caches. */
export const CLAUDE = 'claude-sonnet-5-5';

export const getFileName = (index: number): string => `f${index}.ts`;

/** Returns `count` distinct files of about ten tokens for each of `lineCount` lines. */
export function createFiles(count: number, lineCount = 100): Record<string, string> {
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [getFileName(index), generateLines(`f${index}`, lineCount)]),
  );
}

/** Returns one reply for each file from `first` up to but not including `end`, which reads that file. */
export function createReadReplies(first: number, end: number, extra: ScriptedReply = {}): ScriptedReply[] {
  return Array.from({ length: end - first }, (_, index) => ({
    ...extra,
    calls: [{ name: 'read', input: { path: getFileName(first + index) } }],
  }));
}

/** Returns the tool results as the model reads them, after any clearing by the provider. */
export function getEffectiveResults({ effective }: ReceivedRequest): string[] {
  return effective.filter(({ role }) => role === 'tool').map(({ text }) => text);
}

export async function loadShownWaybill(testApp: TestApp, run: Run, requestNumber?: number) {
  return (await loadAdmittedContext(testApp.app, run, requestNumber?.toString())).waybill;
}

export function countThinkingBlocks({ body }: ReceivedRequest): number {
  return body.messages.flatMap(({ content }: any) => content).filter(({ type }: any) => type === 'thinking').length;
}
