export interface CommitCandidate {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  /** Whether the file is proposed for the commit. */
  selected: boolean;
  /** Whether the user's index has a change to it. */
  staged: boolean;
  warning: string | null;
}

export interface CommitPreview {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** The proposed commit message. */
  message: string;
  files: CommitCandidate[];
}

export interface CommitResult {
  commit: string;
  branch: string | null;
  subject: string;
  /** The paths that the commit changed, including any that a hook added. */
  paths: string[];
  /** The redacted output of the hooks. */
  output: string;
}

export interface UserCommandResult {
  command: string;
  /** Null if the command was cancelled or timed out. */
  exit_code: number | null;
  /** Redacted. */
  output: string;
  /** The command, its output and its exit status, as a text file for a draft. */
  attachment: { name: string; text: string };
}

/** Returns whether `line` is `!COMMAND` or `!+COMMAND`. A Markdown image and `!!` are ordinary text. */
export function isCommandLine(line: string): boolean {
  return /^\s*!(?![![=])/.test(line);
}
