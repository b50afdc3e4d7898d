import type { AutomationErrorCode } from './automation.ts';
import type { ContextErrorCode, OmissionCode } from './context.ts';
import type { ConversationErrorCode } from './conversation.ts';
import type { ProviderErrorCode } from './provider.ts';
import type { RelayErrorCode } from './relay.ts';
import type { RunnerErrorCode } from './runner.ts';
import type { SetupErrorCode } from './setup.ts';
import type { ThreadErrorCode } from './thread.ts';
import type { ToolErrorCode } from './tool.ts';

/** The `code` of every error, blocker, notice and omission. Scripts depend on these values, so they never change. */
export type ErrorCode =
  | OmissionCode
  | AutomationErrorCode
  | ContextErrorCode
  | ConversationErrorCode
  | ProviderErrorCode
  | RelayErrorCode
  | RunnerErrorCode
  | SetupErrorCode
  | ThreadErrorCode
  | ToolErrorCode;
