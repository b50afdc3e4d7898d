// The subset of the `codex app-server` protocol that Waybill uses. `codex app-server generate-ts --experimental` prints
// all of it.

export interface CodexFileChange {
  path: string;
  kind: { type: 'add' } | { type: 'delete' } | { type: 'update'; move_path: string | null };
  /** The hunks for an update, otherwise the full text of the file. */
  diff: string;
}

export type ThreadItem = { id: string } & (
  | { type: 'userMessage'; content: { type: string; text?: string }[] }
  | { type: 'agentMessage' | 'plan'; text: string }
  | {
      type: 'commandExecution';
      command: string;
      status: string;
      aggregatedOutput: string | null;
      exitCode: number | null;
    }
  | { type: 'fileChange'; changes: CodexFileChange[]; status: string }
  | {
      type: 'mcpToolCall';
      server: string;
      tool: string;
      arguments: unknown;
      status: string;
      result: { content: { text?: string }[] } | null;
      error: { message: string } | null;
    }
  | {
      type: 'dynamicToolCall';
      namespace: string | null;
      tool: string;
      arguments: unknown;
      contentItems: { text?: string }[] | null;
      success: boolean | null;
    }
  | { type: 'webSearch'; query: string }
  | { type: 'imageView'; path: string }
  | { type: 'collabAgentToolCall'; tool: string; prompt: string | null; status: string }
  | { type: 'contextCompaction' | 'reasoning' }
);

export interface NativeTurn {
  id: string;
  status: 'completed' | 'interrupted' | 'failed' | 'inProgress';
  error: { message: string; codexErrorInfo: unknown } | null;
  items: ThreadItem[];
}

export interface CodexThread {
  id: string;
  cwd: string;
  name: string | null;
  preview: string;
  /** The name of the client that started it. */
  originator: string | null;
  /** Unix time in seconds. */
  updatedAt: number;
}

export interface CodexTokenUsage {
  totalTokens: number;
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens?: number;
  outputTokens: number;
}

interface LoadedThread {
  thread: CodexThread;
  instructionSources: string[];
  model?: string;
  reasoningEffort?: string | null;
}

interface PagedResult<T> {
  data: T[];
  nextCursor: string | null;
}

export interface MethodResults {
  initialize: { userAgent?: string };
  'account/read': { account: { type: string } | null; requiresOpenaiAuth: boolean };
  'config/read': { config: { project_doc_max_bytes?: number | null; model_reasoning_effort?: string | null } };
  'model/list': PagedResult<{
    model: string;
    defaultReasoningEffort: string;
    supportedReasoningEfforts: { reasoningEffort: string }[];
  }>;
  'hooks/list': { data?: { hooks: { key: string; currentHash: string; command?: string }[] }[] };
  'thread/start': LoadedThread;
  'thread/resume': LoadedThread;
  'thread/fork': LoadedThread;
  'thread/read': { thread: CodexThread };
  'thread/list': PagedResult<CodexThread>;
  'thread/turns/list': PagedResult<NativeTurn>;
  'thread/inject_items': unknown;
  'thread/settings/update': unknown;
  'thread/compact/start': unknown;
  'thread/backgroundTerminals/clean': unknown;
  'turn/start': { turn: NativeTurn };
  'turn/steer': unknown;
  'turn/interrupt': unknown;
}

type MessageUnion<Methods> = {
  [Method in keyof Methods]: {
    method: Method;
    params: Methods[Method] & { threadId?: string | null; turnId?: string };
  };
}[keyof Methods];

export type Notification = MessageUnion<{
  'turn/started': { turn: NativeTurn };
  'turn/completed': { turn: NativeTurn };
  'item/started': { item: ThreadItem };
  'item/completed': { item: ThreadItem };
  'item/agentMessage/delta': { delta: string };
  'item/reasoning/summaryTextDelta': { delta: string };
  'thread/tokenUsage/updated': { tokenUsage: { total: CodexTokenUsage; last: CodexTokenUsage } };
  warning: { message: string };
  error: { error: { message: string }; willRetry: boolean };
}>;

export type ServerRequest = MessageUnion<{
  'item/commandExecution/requestApproval': {
    itemId: string;
    command?: string | null;
    cwd?: string | null;
    reason?: string | null;
    networkApprovalContext?: unknown;
    additionalPermissions?: unknown;
  };
  'item/fileChange/requestApproval': { itemId: string; reason?: string | null };
  'item/permissions/requestApproval': { reason: string | null; permissions: Record<string, unknown> };
  'item/tool/call': { namespace: string | null; tool: string; arguments: unknown };
  'item/tool/requestUserInput': object;
  'mcpServer/elicitation/request': {
    serverName: string;
    message?: string;
    _meta: { codex_approval_kind?: string; tool_params?: unknown } | null;
  };
}>;

/** What Codex writes to the standard input of a hook. */
export type HookInput = { turn_id: string } & (
  | { hook_event_name: 'PreToolUse'; tool_use_id: string; tool_input: { command: string } }
  | { hook_event_name: 'PostCompact' }
);
