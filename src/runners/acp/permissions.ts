// Classifies an agent's tool call as an edit, a command or another action, and submits it to Waybill's mode and the
// user for approval.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createUnifiedDiff } from '../../workspace/text/diff.ts';
import {
  approveCommand,
  approveEdits,
  truncateToOneLine,
  type ProposedEdit,
  type EditTarget,
  resolveEditTarget,
} from '../external/approvals.ts';
import { isRecord } from '../../process/json-lines.ts';
import type { AgentTurn } from '../external/turn.ts';
import { TOOL_SERVER_NAME } from './profiles.ts';

/**
 * Claude sends the tool name, and Gemini CLI prefixes the call id with it. The title is not trusted, since the model
 * can write it.
 */
const THREAD_TOOL = new RegExp(`^mcp_{1,2}${TOOL_SERVER_NAME}_{1,2}thread_(list|read|send|status)($|__)`);

export async function approveToolCall(turn: AgentTurn, call: ToolCallUpdate): Promise<boolean> {
  const { scope } = turn.host;
  const description = [call.title, call.rawInput ? JSON.stringify(call.rawInput, null, 2) : getCallOutput(call)]
    .filter(Boolean)
    .join('\n');
  if (isEditCall(call)) return approveEdits(turn, await getProposedEdits(scope, call), description);
  if (call.kind === 'execute') return approveCommand(turn, getCallCommand(call), formatWorkingDirectory(scope, call));
  // `thread_send` requests its own approval, in every mode.
  if (THREAD_TOOL.test(call.name ?? call.toolCallId)) return true;

  const targets = getCallTargets(scope, call);
  if (targets.some(({ category: standing }) => standing === 'withheld')) return false;
  const isReading = call.kind === 'read' || call.kind === 'search';
  if (isReading && targets.length > 0 && targets.every(({ category: standing }) => standing === 'ordinary'))
    return true;
  // In another of its modes, the agent might stop requesting permission.
  const always = call.kind === 'switch_mode';
  return turn.approve({
    kind: 'tool',
    title: truncateToOneLine(call.title ?? call.name ?? 'A tool'),
    preview: description,
    always,
  });
}

export function isEditCall({ kind }: ToolCallUpdate): boolean {
  return kind === 'edit' || kind === 'delete' || kind === 'move';
}

export function getCallTargets(scope: WorkspaceContext, { content, locations }: ToolCallUpdate): EditTarget[] {
  const paths = [...(content ?? []).filter((part) => part.type === 'diff'), ...(locations ?? [])].map(
    ({ path }) => path,
  );
  return [...new Set(paths)].map((path) => resolveEditTarget(scope, path));
}

export function getCallCommand({ rawInput, title }: ToolCallUpdate): string {
  return isRecord(rawInput) && typeof rawInput.command === 'string'
    ? rawInput.command
    : (title ?? 'A command that the agent does not show');
}

export function getCallOutput({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) =>
    part.type === 'content' && part.content.type === 'text' ? part.content.text : [],
  );
  return texts.join('\n') || (typeof rawOutput === 'string' ? rawOutput : '');
}

async function getProposedEdits(scope: WorkspaceContext, call: ToolCallUpdate): Promise<ProposedEdit[]> {
  const diffs = (call.content ?? []).filter((part) => part.type === 'diff');
  const editsWithDiff = await Promise.all(
    diffs.map(async ({ path, oldText, newText }) => {
      const target = resolveEditTarget(scope, path);
      return { target, diff: await createUnifiedDiff(target.path, oldText ?? null, newText) };
    }),
  );
  const others = getCallTargets(scope, call).filter(
    ({ path }) => !editsWithDiff.some(({ target }) => target.path === path),
  );
  return [...editsWithDiff, ...others.map((target) => ({ target, diff: null }))];
}

/**
 * Formats the command's working directory, if it is not the workspace root. Gemini CLI reports it only in the output
 * text.
 */
function formatWorkingDirectory({ workspace }: WorkspaceContext, call: ToolCallUpdate): string[] {
  const input = isRecord(call.rawInput) ? call.rawInput : {};
  const directory = input.workdir ?? input.cwd ?? /^\[in ([^\]]+)\]/.exec(getCallOutput(call))?.[1];
  return typeof directory === 'string' && directory !== workspace.root ? [`In: ${directory}`] : [];
}
