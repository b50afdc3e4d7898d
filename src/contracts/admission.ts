import type { RunLimits, RunSource, ThreadSettings } from './records.ts';
import type { Attachment, OmittedUpload } from './selection.ts';
import type { ContextBlock, Digest } from './waybill.ts';

/** A message that has not been submitted yet, with the options for its run. */
export interface PromptDraft {
  /** Absent for a new thread. */
  thread?: string;
  prompt: string;
  /** For a prompt expanded from a template: the template's own text. Only the @ mentions in this text are resolved. */
  authored?: string;
  attachments?: Attachment[];
  omittedUploads?: OmittedUpload[];
  skills?: string[];
  /** Pins the files that are suggested for `prompt` to the thread. */
  suggest?: boolean;
  /** The names of pin sets. Their pins and notes are added to the thread. */
  sets?: string[];
  /** Narrows the least relevant pinned files until the selection fits the budget. The changes stay with the thread. */
  fit?: boolean;
  /** Unparsed selectors. They become pins of the thread. */
  pins?: string[];
  /** The agent and model persist on the thread. The mode, tier and budget apply to this run only. */
  settings?: ThreadSettings;
  /** Moves the thread into its own worktree, unless it already has one. */
  worktree?: boolean;
  limits?: RunLimits;
  source?: RunSource;
  /** Defaults to `wait`. */
  approvals?: 'wait' | 'deny';
  /** Refuses the run if any explicitly selected item is omitted. */
  strict?: boolean;
}

/** The immutable payload that was admitted for a run. It refers to bodies by digest. */
export interface Admission {
  blocks: ContextBlock[];
  omissions: string;
  /** Whether the conversation history is cleared before the run starts. */
  amnesia: boolean;
  /** The inputs needed to admit the same draft again. `folder` is the working directory that it was submitted from. */
  draft: {
    folder: string;
    authored?: string;
    attachments: ({ path: string } | { name: string; digest: Digest; charset?: string })[];
    unkept?: OmittedUpload[];
    skills: string[];
    settings: ThreadSettings;
  };
  /** The ID of the run whose unanswered prompt this run retries. */
  retries: string | null;
}
