import { type Component, ProcessTerminal, setCapabilities, TuiMainScreen } from './library.ts';
import type { Dialog } from './dialogs/picker.ts';
import { Transcript } from './transcript.ts';

/** The terminal: the transcript, then rows that change, then the editor or a dialog in its place. */
export class Screen {
  readonly tui: TuiMainScreen = new TuiMainScreen(new ProcessTerminal());
  readonly transcript: Transcript = new Transcript();
  #editor: Component | undefined;
  #dialog: { component: Dialog; cancel(): void } | undefined;
  #isClosed = false;

  get hasDialog(): boolean {
    return this.#dialog !== undefined;
  }

  start(editor: Component, renderAbove: (width: number) => string[], renderBelow: (width: number) => string[]): void {
    // Without hyperlinks and images, no text from a model or a file becomes part of an escape sequence.
    setCapabilities({ images: null, trueColor: false, hyperlinks: false });
    this.#editor = editor;
    const render = (width: number): string[] =>
      this.#isClosed
        ? []
        : [...renderAbove(width), ...(this.#dialog?.component ?? editor).render(width), ...renderBelow(width)];
    this.tui.addChild(this.transcript);
    this.tui.addChild({ render, invalidate: () => editor.invalidate() });
    this.tui.setFocus(editor);
    this.tui.start();
  }

  print(rows: string[]): void {
    this.transcript.appendRows(rows);
    this.tui.requestRender();
  }

  /** Shows a dialog until it calls `close`. Resolves to undefined if it is cancelled. */
  async showDialog<Result>(
    create: (close: (result: Result | undefined) => void) => Dialog,
  ): Promise<Result | undefined> {
    if (this.#isClosed) return undefined;
    const { promise, resolve } = Promise.withResolvers<Result | undefined>();
    const close = (result?: Result): void => {
      this.#dialog = undefined;
      this.tui.setFocus(this.#editor ?? null);
      resolve(result);
    };
    this.#dialog = { component: create(close), cancel: close };
    this.tui.setFocus(this.#dialog.component);
    this.tui.requestRender();
    return promise;
  }

  /** Restores the terminal, and leaves only the transcript on it. */
  async close(): Promise<void> {
    this.#dialog?.cancel();
    this.#isClosed = true;
    this.tui.requestRender();
    this.tui.renderNow();
    // Otherwise the release event of the exit key would reach the shell.
    await this.tui.terminal.drainInput();
    this.tui.stop();
  }

  /** Suspends the process group, as Ctrl-Z does outside raw mode. */
  suspend(): void {
    if (process.platform === 'win32') return;
    this.tui.stop();
    // The call returns when the process is continued, or at once if its shell has no job control.
    process.kill(0, 'SIGTSTP');
    this.tui.start();
    this.tui.requestRender(true);
  }
}
