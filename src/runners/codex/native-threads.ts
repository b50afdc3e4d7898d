// Codex threads that were started outside Waybill. They are read through the Codex API, never from its home directory.
import { getErrorCode, createOperationError, WaybillError } from '../../contracts/errors.ts';
import type { Page } from '../../contracts/records.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import type { ExternalRunnerOptions } from '../external/adapter.ts';
import { truncateToOneLine } from '../external/approvals.ts';
import { resolveLaunchConfig, createNotInstalledBlocker } from '../external/launch.ts';
import { CODEX, getVersionBlockers } from './metadata.ts';
import { AppServerClient, CLIENT_NAME } from './app-server.ts';
import type { CodexThread, ThreadItem } from './protocol.ts';

export interface NativeThread {
  id: string;
  /** Not redacted, like all text that this module returns. */
  title: string;
  /** Unix time in milliseconds, with a resolution of one second. */
  updated_at: number;
}

export interface NativeMessage {
  id: string;
  role: 'user' | 'assistant';
  text: string;
}

export interface PageRequest {
  limit: number;
  cursor?: string | null;
}

/**
 * Lists threads, newest first. Waybill's own threads are filtered out, so a page may have fewer than `limit` items and
 * still have a cursor.
 */
export function listNativeThreads(
  options: ExternalRunnerOptions,
  workspace: Workspace,
  page: PageRequest,
): Promise<Page<NativeThread>> {
  return withAppServer(options, workspace, async (server) => {
    const params = {
      ...page,
      cwd: getWorkspaceDirectories(workspace),
      sortKey: 'updated_at',
      modelProviders: [],
      sourceKinds: ['cli', 'vscode', 'exec', 'appServer'],
    };
    const { data, nextCursor } = await server.call('thread/list', params);
    return {
      items: data.filter((thread) => thread.originator !== CLIENT_NAME).map(toNativeThread),
      cursor: nextCursor,
    };
  });
}

/**
 * Reads the messages of a thread of this project, without reasoning or tool output. `limit` counts turns. Pages go from
 * newest to oldest, and each is in chronological order. `turn` is the id of the page's newest turn.
 */
export function readNativeThread(
  options: ExternalRunnerOptions,
  id: string,
  { workspace, ...page }: PageRequest & { workspace: Workspace },
): Promise<Page<NativeMessage> & { thread: NativeThread; turn: string | null }> {
  return withAppServer(options, workspace, async (server) => {
    const response = await server.call('thread/read', { threadId: id }).catch((error: unknown) => {
      if (getErrorCode(error) !== 'agent_rejected') throw error;
    });
    if (
      !response ||
      response.thread.originator === CLIENT_NAME ||
      !getWorkspaceDirectories(workspace).includes(response.thread.cwd)
    ) {
      throw createOperationError(
        'unknown_thread',
        `Codex has no thread ${id} in this project.`,
        'List them with: waybill thread list --source codex',
      );
    }
    const { data, nextCursor } = await server.call('thread/turns/list', {
      ...page,
      threadId: id,
      sortDirection: 'desc',
      itemsView: 'full',
    });
    const items = data.toReversed().flatMap((turn) => turn.items.flatMap(toNativeMessages));
    return { thread: toNativeThread(response.thread), turn: data[0]?.id ?? null, items, cursor: nextCursor };
  });
}

async function withAppServer<T>(
  options: ExternalRunnerOptions,
  workspace: Workspace,
  callback: (server: AppServerClient) => Promise<T>,
): Promise<T> {
  const launch = resolveLaunchConfig(options, CODEX.label, workspace.root);
  if (!launch) throw new WaybillError('refused', createNotInstalledBlocker(options, CODEX.install));
  const server = new AppServerClient(launch);
  try {
    const [blocker] = getVersionBlockers(await server.initialize());
    if (blocker) throw new WaybillError('refused', blocker);
    return await callback(server);
  } finally {
    await server.program.stop();
  }
}

function getWorkspaceDirectories({ origin, root }: Workspace): string[] {
  return [...new Set([origin, root])];
}

function toNativeThread(thread: CodexThread): NativeThread {
  return {
    id: thread.id,
    title: truncateToOneLine(thread.name ?? thread.preview),
    updated_at: thread.updatedAt * 1000,
  };
}

function toNativeMessages(item: ThreadItem): NativeMessage[] {
  if (item.type === 'agentMessage') return [{ id: item.id, role: 'assistant', text: item.text }];
  if (item.type !== 'userMessage') return [];
  return [{ id: item.id, role: 'user', text: item.content.flatMap((part) => part.text ?? []).join('\n') }];
}
