import { matchesKey, type TUI } from '../library.ts';
import { commitFiles } from '../../../../app/git/commit.ts';
import { formatProblem } from '../../../../app/format/waybill.ts';
import { formatCommitResult } from '../../../../app/slash/git-commands.ts';
import { convertErrorToProblem } from '../../../../contracts/errors.ts';
import type { CommitPreview } from '../../../../contracts/ui/git-actions.ts';
import { escapeSingleLine } from '../../../../contracts/text/escape.ts';
import { applyStyle, styleLines } from '../../../style.ts';
import type { Chat } from '../../chat.ts';
import { MessageEditor } from '../message-editor.ts';
import type { Dialog } from './picker.ts';
import type { Screen } from '../screen.ts';
import { accent, bold, dim } from '../theme.ts';
import { fitRow, wrapRows } from '../transcript.ts';

const VISIBLE_FILE_COUNT = 10;

/** Lets the user edit `preview`, and commits it. If the commit fails, the dialog opens again with their choices. */
export async function runCommitDialog(chat: Chat, screen: Screen, preview: CommitPreview): Promise<void> {
  const { app, session } = chat;
  for (let choice: CommitPreview | undefined = preview; !chat.follower.isStopped;) {
    const initial: CommitPreview = choice;
    choice = await screen.showDialog<CommitPreview>((close) => new CommitDialog(screen.tui, initial, close));
    if (!choice) return screen.print([dim('Nothing was committed.')]);
    const { message, files } = choice;
    const paths = files.filter(({ selected }) => selected).map(({ path }) => path);
    try {
      const result = await chat.runCancellable((signal) =>
        commitFiles(app, session.location, { thread: session.draft.thread, paths, message, signal }),
      );
      return screen.print(styleLines(null, formatCommitResult(result)));
    } catch (error) {
      screen.print(styleLines('red', [formatProblem(convertErrorToProblem(error))]));
    }
  }
}

/** A checklist of changed files above an editor for the commit message. Tab moves between them. */
class CommitDialog implements Dialog {
  focused = false;
  readonly #preview: CommitPreview;
  readonly #editor: MessageEditor;
  readonly #onClose: (choice: CommitPreview | undefined) => void;
  #isListFocused = false;
  #fileIndex = 0;

  constructor(tui: TUI, preview: CommitPreview, onClose: (choice: CommitPreview | undefined) => void) {
    this.#preview = structuredClone(preview);
    this.#onClose = onClose;
    this.#editor = new MessageEditor(tui, (message) => onClose({ ...this.#preview, message }));
    this.#editor.setMessage(preview.message);
  }

  handleInput(data: string): void {
    const { files } = this.#preview;
    const file = files[this.#fileIndex];
    if (matchesKey(data, 'escape') || matchesKey(data, 'ctrl+c')) this.#onClose(undefined);
    else if (matchesKey(data, 'tab') || matchesKey(data, 'shift+tab')) this.#isListFocused = !this.#isListFocused;
    else if (!this.#isListFocused) this.#editor.handleInput(data);
    else if (matchesKey(data, 'enter')) this.#isListFocused = false;
    else if (matchesKey(data, 'down')) this.#fileIndex = (this.#fileIndex + 1) % files.length;
    else if (matchesKey(data, 'up')) this.#fileIndex = (this.#fileIndex + files.length - 1) % files.length;
    else if (matchesKey(data, 'space') && file) file.selected = !file.selected;
  }

  invalidate(): void {}

  render(width: number): string[] {
    const { files, branch } = this.#preview;
    const selectedCount = files.filter(({ selected }) => selected).length;
    const start = Math.max(0, this.#fileIndex - VISIBLE_FILE_COUNT + 1);
    const fileRows = files
      .slice(start, start + VISIBLE_FILE_COUNT)
      .map(({ path, status, selected, warning }, offset) => {
        const row = `[${selected ? 'x' : ' '}] ${status.padEnd(8)} ${escapeSingleLine(path)}`;
        const isCurrent = this.#isListFocused && start + offset === this.#fileIndex;
        return `${isCurrent ? accent(`→ ${row}`) : `  ${row}`} ${applyStyle('yellow', escapeSingleLine(warning ?? ''))}`;
      });
    const hiddenCount = files.length - fileRows.length;
    const hint = this.#isListFocused
      ? 'Space includes or excludes a file · Tab edits the message · Esc cancels'
      : 'Enter commits · Ctrl-J starts a new line · Tab chooses the files · Esc cancels';
    this.#editor.focused = this.focused && !this.#isListFocused;
    return [
      bold(
        `Commit ${selectedCount} of ${files.length} changed files on ${escapeSingleLine(branch ?? 'a detached HEAD')}`,
      ),
      ...fileRows,
      ...(hiddenCount > 0 ? [dim(`  … and ${hiddenCount} more`)] : []),
      ...this.#editor.render(width),
      ...wrapRows([dim(hint)], width, '  '),
    ].map((row) => fitRow(row, width));
  }
}
