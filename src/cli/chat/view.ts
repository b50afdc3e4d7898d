import type { SlashResult } from '../../app/slash/session.ts';
import type { CommitPreview } from '../../contracts/ui/git-actions.ts';
import type { Run } from '../../contracts/records.ts';
import type { RunUpdate } from '../../runs/follow.ts';

/** Displays the updates of one run. Disposing it ends the display, whether or not the run has ended. */
export interface RunView extends Disposable {
  update(update: RunUpdate): void;
}

/** The output side of the chat, implemented for full terminals and for plain text. */
export interface ChatView {
  /** Prints `rows`, which are already escaped and styled. */
  print(rows: string[]): void;
  /** Shows a slash command's result. The session already has the result's draft. */
  showResult(result: SlashResult, hasThreadChanged: boolean): void;
  /** Lets the user edit and confirm a commit. Without it, `showResult` explains the command that commits. */
  editCommit?(preview: CommitPreview): Promise<void>;
  /** `typedText` is what the user entered, if this chat started `run`. */
  openRun(run: Run, typedText: string | undefined): RunView;
  /** Returns `text` to the editor after it could not be sent. */
  restoreInput(text: string): void;
}

/** Names the sender of a run that this chat did not start. */
export function formatRunOrigin({ source }: Run): string {
  return `From ${source.type === 'relay' ? source.title : 'elsewhere'}`;
}
