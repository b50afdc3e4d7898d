import { accessSync, constants, existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as v from 'valibot';
import { hasHardLinks, writeAtomic } from '../../util/atomic-write.ts';
import { createOperationError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { FileReadInfo } from '../../contracts/messages.ts';
import type { RunHost } from '../../contracts/runner.ts';
import type { LineRange } from '../../contracts/waybill.ts';
import { NoMatchError } from '../../workspace/text/match-errors.ts';
import { quoteString } from '../../context/compose/render.ts';
import { readSourceText } from '../../context/derive/source.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { splitLines, createUnifiedDiff } from '../../workspace/text/diff.ts';
import { computeDigest } from '../../util/digest.ts';
import { resolveConfinedPath, type ConfinedPath, getProjectRelativePath } from '../../workspace/fs/paths.ts';
import { readConfinedFile } from '../../workspace/fs/read.ts';
import { type EditedText, replaceText, rewriteText } from '../../workspace/text/edit.ts';
import { getReceivedContent } from './received-content.ts';
import {
  defineTool,
  withDescription,
  problemToError,
  requireApproval,
  createSuccessResult,
  type Tool,
} from '../tool.ts';

type EditSource = Extract<Awaited<ReturnType<typeof readSourceText>>, { ok: true }>;
type EditTarget = ConfinedPath & { rawPath: string };

/** Git runs hooks from `.git`, and Waybill reads commands from `.waybill`. Windows ignores a trailing dot or space. */
const PROTECTED_PATH = /(?:^|\/)\.(?:git|waybill)[. ]*(?:\/|$)/i;

export const editTool: Tool = defineTool({
  name: 'edit',
  description:
    'Replace exact text in a file. old must occur once, so include the lines around it where needed. ' +
    'The file keeps its encoding and line ends.',
  input: {
    path: v.string(),
    old: v.string(),
    new: v.string(),
    all: v.optional(withDescription(v.boolean(), 'Replace every occurrence')),
  },
  async run({ path, ...edit }, { host }) {
    const target = resolveEditTarget(host, path);
    const source = await readEditSource(host, path);
    const { hasFullText } = getReceivedContent(host.conversation, source);
    let edited: EditedText;
    try {
      edited = await replaceText(source, edit);
    } catch (error) {
      if (!(error instanceof NoMatchError) || error.quotedLine === undefined) throw error;
      const lines: LineRange[] = [[error.quotedLine, error.quotedLine]];
      const quotes = [{ path: source.path, source_digest: source.digest, lines }];
      return { text: `${error.message} ${error.remedy}`, failed: true, quotes };
    }
    await applyChange(host, target, source, edited);
    const result = createSuccessResult(`Edited ${quoteString(target.path)}.`);
    // If the model had the full text before its edit, it also has it afterwards, and a later write may rely on that.
    return hasFullText ? { ...result, read: { ...buildReadInfo(target, edited), reference: true } } : result;
  },
});

export const writeTool: Tool = defineTool({
  name: 'write',
  description: 'Create a file and its folders, or replace all of a file whose whole current text you have received.',
  input: { path: v.string(), content: v.string() },
  async run({ path, content }, { host }) {
    const target = resolveEditTarget(host, path);
    const source = existsSync(target.absolute) ? await readEditSource(host, path) : null;
    if (source && !getReceivedContent(host.conversation, source).hasFullText) {
      throw createOperationError(
        'not_received',
        `Nothing was written: you have not received the whole current text of ${target.path}.`,
        'Read all of it first, or use edit.',
      );
    }
    const edited = await rewriteText(source, content);
    const isUnchanged = source?.text === edited.text;
    if (!isUnchanged) await applyChange(host, target, source, edited);
    const readInfo = buildReadInfo(target, edited);
    const [name, lineCount] = [quoteString(target.path), readInfo.lines[1]];
    const successText = `${source ? 'Wrote' : 'Created'} ${name} (${formatPlural(lineCount, 'line')}).`;
    return {
      ...createSuccessResult(isUnchanged ? `${name} has that text already.` : successText),
      read: { ...readInfo, text: { digest: host.conversation.storeBody(edited.text), lines: lineCount } },
    };
  },
});

function resolveEditTarget({ scope }: RunHost, path: string): EditTarget {
  const { workspace, settings } = scope;
  const target = resolveConfinedPath(workspace, path, { create: true });
  if (!target.ok) throw problemToError(target.omission);
  const rawPath = getProjectRelativePath(workspace.root, resolve(workspace.root, path)) ?? target.path;
  // Git's own files are never sent, but the user may approve a new one, such as a hook.
  const checkWithheld = createDenyListChecker(settings);
  const findOmission = (name: string) => checkWithheld(name.replace(/(?<=^|\/)\.git(?=\/)/gi, '_git'));
  const omission = findOmission(rawPath) ?? findOmission(target.path);
  if (omission) throw createOperationError(omission.code, `${omission.message} It cannot be edited either.`);
  return { ...target, rawPath };
}

async function readEditSource(host: RunHost, path: string): Promise<EditSource> {
  const source = await readSourceText(host.scope, path);
  if (!source.ok) throw problemToError(source.omission);
  // An atomic write replaces the file through its directory, which would bypass a read-only file mode.
  accessSync(source.absolute, constants.W_OK);
  return source;
}

async function applyChange(
  host: RunHost,
  target: EditTarget,
  source: EditSource | null,
  edited: EditedText,
): Promise<void> {
  const { workspace } = host.scope;
  const isHardLinked = hasHardLinks(target.absolute);
  await requireApproval(host, {
    kind: 'edit',
    title: `${source ? 'Edit' : 'Create'} ${target.path}${isHardLinked ? ', which parts it from its hard links' : ''}`,
    preview: await createUnifiedDiff(target.path, source?.text ?? null, edited.text),
    always: isHardLinked || PROTECTED_PATH.test(target.path) || PROTECTED_PATH.test(target.rawPath),
  });
  host.signal.throwIfAborted();

  const resolved = resolveConfinedPath(workspace, target.rawPath, { create: true });
  const current = readConfinedFile(workspace, target.path);
  const isUnchanged = current.ok
    ? computeDigest(current.bytes) === source?.digest
    : !source && current.omission.code === 'missing';
  if (!isUnchanged || !resolved.ok || resolved.absolute !== target.absolute) {
    throw createOperationError(
      'changed_meanwhile',
      `Nothing was written: ${target.path} changed in the meantime.`,
      'Read it again.',
    );
  }
  host.recordPendingEdit(target.path, edited.bytes);
  writeAtomic(target.absolute, edited.bytes);
}

function buildReadInfo({ path }: EditTarget, { bytes, text }: EditedText): FileReadInfo {
  return { path, source_digest: computeDigest(bytes), lines: [1, splitLines(text).length], whole: true };
}
