import type { PromptDraft } from '../../contracts/admission.ts';
import type { CommitPreview, UserCommandResult } from '../../contracts/ui/git-actions.ts';
import type { Run } from '../../contracts/records.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';

/** The state that a chat or a browser tab keeps between messages: its thread and the options for the next draft. */
export interface SlashSession {
  location: ProjectLocation;
  draft: Omit<PromptDraft, 'prompt'>;
  /** Cancels a `!COMMAND` or a commit. */
  signal?: AbortSignal;
}

export interface SlashResult {
  /** Plain text. */
  lines: string[];
  /** Set when the lines are a unified diff. */
  format?: 'diff';
  /** The session's new draft. Its `thread` may differ from the previous one, or be unset. */
  draft: SlashSession['draft'];
  /** The proposal of a `/commit` without a message. Nothing has been committed. */
  commit?: CommitPreview;
  /** The result of a `!COMMAND` whose output is not in the draft. */
  shell?: UserCommandResult;
  /** A run that the command started. */
  run?: Run;
  /** A confirmation prompt: ask `question`, and run `line` if the user confirms. */
  confirm?: { question: string; line: string; alternative?: { label: string; line: string } };
}

export interface SlashCall extends SlashSession {
  app: App;
  /** The raw text after the command name. */
  rawArguments: string;
  /** The positional arguments: `rawArguments` split into words, without flags. */
  words: string[];
  flags: Map<string, string>;
  /** Returns the id of the session's thread, and creates the thread if there is none. */
  ensureThread(): string;
}

export type SlashHandler = (call: SlashCall) => Promise<Partial<SlashResult>> | Partial<SlashResult>;
