// Handles the requests that Codex sends during a turn: approvals and thread tool calls.
import { getErrorCode, getErrorMessage } from '../../contracts/errors.ts';
import type { HostTool } from '../../contracts/runner.ts';
import { createUnifiedDiff } from '../../workspace/text/diff.ts';
import { APPROVAL_NEEDED } from '../../tools/tool.ts';
import {
  approveCommand,
  approveEdits,
  truncateToOneLine,
  type ProposedEdit,
  resolveEditTarget,
} from '../external/approvals.ts';
import type { AgentTurn } from '../external/turn.ts';
import { unwrapShellCommand, getQualifiedToolName } from './items.ts';
import type { CodexFileChange, ServerRequest, ThreadItem } from './protocol.ts';

const NAMESPACE = 'thread';

/** Converts `tools` to Codex dynamic tools: `thread_list` becomes the tool `list` in the namespace `thread`. */
export function buildDynamicTools(tools: HostTool[]): object[] {
  if (tools.length === 0) return [];
  const functions = tools.map(({ name, description, parameters }) => ({
    type: 'function',
    name: name.slice(NAMESPACE.length + 1),
    description,
    inputSchema: parameters,
  }));
  const description = 'Find, read and message the other threads of this project.';
  return [{ type: 'namespace', name: NAMESPACE, description, tools: functions }];
}

export async function handleServerRequest(
  turn: AgentTurn,
  { method, params }: ServerRequest,
  openItems: Map<string, ThreadItem>,
  hookApprovedIds: Set<string>,
): Promise<object | undefined> {
  switch (method) {
    case 'item/commandExecution/requestApproval': {
      const conditions = [
        params.cwd && params.cwd !== turn.host.scope.workspace.root && `In: ${params.cwd}`,
        params.reason && `Codex says: ${params.reason}`,
        params.networkApprovalContext && `With network access: ${JSON.stringify(params.networkApprovalContext)}`,
        params.additionalPermissions && `With permissions: ${JSON.stringify(params.additionalPermissions)}`,
      ].filter((condition) => typeof condition === 'string' && condition !== '') as string[];
      if (hookApprovedIds.delete(params.itemId) && conditions.length === 0) return createDecisionResponse(true);
      return createDecisionResponse(
        await approveCommand(turn, unwrapShellCommand(params.command ?? 'A command that is running'), conditions),
      );
    }
    case 'item/fileChange/requestApproval': {
      // The request has no diff, so it is taken from the item that `itemId` refers to.
      const item = openItems.get(params.itemId);
      const changes = item?.type === 'fileChange' ? item.changes : [];
      const edits = (await Promise.all(changes.map((change) => toProposedEdits(turn, change)))).flat();
      return createDecisionResponse(
        await approveEdits(turn, edits, params.reason ?? 'Codex does not show this change.'),
      );
    }
    case 'item/permissions/requestApproval': {
      const preview = `${params.reason ?? ''}\n${JSON.stringify(params.permissions, null, 2)}`.trim();
      const granted = await turn.approve({
        kind: 'tool',
        title: "Widen Codex's sandbox for this run",
        preview,
        always: true,
      });
      const requestedPermissions = Object.entries(params.permissions).filter(([, value]) => value !== null);
      return { permissions: granted ? Object.fromEntries(requestedPermissions) : {}, scope: 'turn' };
    }
    case 'mcpServer/elicitation/request': {
      // Codex sends this request before it calls one of its own MCP tools. Other elicitations are forms that Waybill
      // cannot display, and are declined.
      const preview = `${params.message ?? ''}\n${JSON.stringify(params._meta?.tool_params ?? {}, null, 2)}`;
      const accepted =
        params._meta?.codex_approval_kind === 'mcp_tool_call' &&
        (await turn.approve({ kind: 'mcp', title: truncateToOneLine(`A tool of ${params.serverName}`), preview }));
      return { action: accepted ? 'accept' : 'decline', content: accepted ? {} : null, _meta: null };
    }
    case 'item/tool/requestUserInput':
      return { answers: {} };
    case 'item/tool/call': {
      const tool = turn.host.threadTools.find(({ name }) => name === getQualifiedToolName(params));
      const call =
        tool?.call(params.arguments) ?? Promise.reject(new Error(`There is no tool ${getQualifiedToolName(params)}.`));
      const { text, failed } = await turn.waitForUser(call).catch((error: unknown) => {
        if (getErrorCode(error) === APPROVAL_NEEDED) turn.stop(error);
        return { text: getErrorMessage(error), failed: true };
      });
      return { success: !failed, contentItems: [{ type: 'inputText', text }] };
    }
    default:
      return undefined;
  }
}

async function toProposedEdits({ host }: AgentTurn, { path, kind, diff }: CodexFileChange): Promise<ProposedEdit[]> {
  const target = resolveEditTarget(host.scope, path);
  if (kind.type === 'add') return [{ target, diff: await createUnifiedDiff(target.path, null, diff) }];
  if (kind.type === 'delete') return [{ target, diff: await createUnifiedDiff(target.path, diff, null) }];
  const moveTarget = kind.move_path ? resolveEditTarget(host.scope, kind.move_path) : null;
  const edit = { target, diff: `--- a/${target.path}\n+++ b/${(moveTarget ?? target).path}\n${diff}` };
  return moveTarget ? [edit, { target: moveTarget, diff: '' }] : [edit];
}

function createDecisionResponse(approved: boolean): object {
  return { decision: approved ? 'accept' : 'decline' };
}
