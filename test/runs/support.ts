import { existsSync } from 'node:fs';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import type { TestApp } from '../support/app.ts';
import type { ScriptedReply } from '../support/model/types.ts';

export const AUTO = { settings: { mode: 'auto' } } as const;

export function createShellReply(command: string): ScriptedReply {
  return { calls: [{ name: 'shell', input: { command } }] };
}

/** Runs `line` as the chat and the workbench do, and adds its output as `text`. */
export async function runSlashLine({ app, location }: TestApp, thread: string, line: string) {
  const result = await runSlashCommand(app, { location, draft: { thread, approvals: 'deny' } }, line);
  return { ...result, text: result.lines.join('\n') };
}

/** Returns the text of each of `paths`, or null for a missing file. */
export function readFiles(directory: Pick<TestApp['repo'], 'path' | 'read'>, ...paths: string[]) {
  return paths.map((path) => (existsSync(directory.path(path)) ? directory.read(path) : null));
}
