import { randomUUID } from 'node:crypto';
import type { AvailableCommand, PermissionOption, StopReason } from '@agentclientprotocol/sdk';
import type { App } from '../app/app.ts';
import { loadWorkspaceContext, type ProjectLocation } from '../app/project/location.ts';
import { runSlashCommand } from '../app/slash/dispatch.ts';
import type { SlashResult, SlashSession } from '../app/slash/session.ts';
import { listPromptCommands } from '../context/instructions/commands/discovery.ts';
import { SLASH_COMMANDS } from '../contracts/ui/slash.ts';
import { escapeSingleLine } from '../contracts/text/escape.ts';
import { requestPermission } from './permissions.ts';
import { streamRun, type Turn } from './stream-run.ts';

/** Lists the built-in and prompt commands, apart from `/new`: only the editor can start a session. */
export async function listAvailableCommands(app: App, location: ProjectLocation): Promise<AvailableCommand[]> {
  const promptCommands = await listPromptCommands(await loadWorkspaceContext(app, location));
  const builtinCommands = Object.entries(SLASH_COMMANDS)
    .filter(([name]) => name !== 'new')
    .map(([name, { summary, usage }]) => ({ name, description: summary, argument_hint: usage }));
  return [...builtinCommands, ...promptCommands].map(({ name, description, argument_hint: hint }) => ({
    name,
    description,
    input: hint ? { hint } : null,
  }));
}

/** Executes the slash command or `!COMMAND` in `line`, and updates the draft of `session`, which stays on its thread. */
export async function executeCommand(turn: Turn, session: SlashSession, line: string): Promise<StopReason> {
  const { app, transcript, signal } = turn;
  const cancellableSession = { ...session, signal };
  const { lines, format, draft, run, confirm } = await runSlashCommand(app, cancellableSession, line);
  if (draft.thread === session.draft.thread) {
    session.draft = draft;
    transcript.sendLines(lines, format);
  } else {
    const remedy = draft.thread
      ? `Open thread ${draft.thread} from the editor's history.`
      : 'Start a new one in the editor.';
    transcript.sendLines([`This session stays on thread ${session.draft.thread}. ${remedy}`]);
  }
  if (run) return streamRun(turn, run);
  const confirmedLine = confirm && (await requestConfirmation(turn, confirm));
  if (signal.aborted) return 'cancelled';
  return confirmedLine ? executeCommand(turn, session, confirmedLine) : 'end_turn';
}

/** Returns the command line that the user confirms, if any. */
async function requestConfirmation(
  { transcript, signal }: Turn,
  { question, line, alternative }: NonNullable<SlashResult['confirm']>,
): Promise<string | undefined> {
  const toolCall = { toolCallId: randomUUID(), title: escapeSingleLine(question) };
  const options: PermissionOption[] = [{ optionId: 'approve', name: 'Yes', kind: 'allow_once' }];
  if (alternative) options.push({ optionId: 'alternative', name: alternative.label, kind: 'allow_once' });
  options.push({ optionId: 'deny', name: 'No', kind: 'reject_once' });
  transcript.sendUpdate({ sessionUpdate: 'tool_call', ...toolCall, status: 'pending' });
  const optionId = await requestPermission(transcript, toolCall, options, signal);
  const confirmedLine = optionId === 'approve' ? line : optionId === 'alternative' ? alternative?.line : undefined;
  transcript.sendUpdate({
    sessionUpdate: 'tool_call_update',
    ...toolCall,
    status: confirmedLine ? 'completed' : 'failed',
  });
  return confirmedLine;
}
