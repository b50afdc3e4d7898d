import { Editor, type TUI } from './library.ts';
import { escapeControlCharacters } from '../../../contracts/text/escape.ts';
import { accent, dim, SELECT_LIST_THEME } from './theme.ts';
import { fitRow } from './transcript.ts';

/** `Editor` replaces tabs with spaces, which would corrupt a pasted Makefile, so it holds this grapheme instead. */
const TAB_PLACEHOLDER = '⇥\ufe0e';
const PASTE_START = '\u001b[200~';
const PROMPT_WIDTH = 2;

/** The library's editor with a prompt sign. It keeps tabs, and escapes control characters. */
export class MessageEditor extends Editor {
  constructor(tui: TUI, onSubmit: (text: string) => void) {
    super(
      tui,
      { borderColor: dim, selectList: SELECT_LIST_THEME },
      { paddingX: PROMPT_WIDTH, autocompleteMaxVisible: 8 },
    );
    this.onSubmit = (text) => onSubmit(decodeText(text));
  }

  getMessage(): string {
    return decodeText(this.getExpandedText());
  }

  setMessage(text: string): void {
    this.setText(encodeText(text));
  }

  override addToHistory(text: string): void {
    super.addToHistory(encodeText(text));
  }

  override handleInput(data: string): void {
    // `Editor` itself handles the escape sequences and carriage returns in a paste.
    // oxlint-disable-next-line no-control-regex
    super.handleInput(data.startsWith(PASTE_START) ? data.replace(/[^\u001b\r]+/g, encodeText) : data);
  }

  override render(width: number): string[] {
    const rows = super.render(Math.max(width, PROMPT_WIDTH * 2 + 2));
    return rows.map((row, index) => fitRow(index === 1 ? accent('› ') + row.slice(PROMPT_WIDTH) : row, width));
  }

  /** Makes Enter submit the input if the selected completion is already typed. */
  protected override confirmAutocomplete(): 'none' | 'applied' | 'submit' {
    const typedText = this.getText();
    const outcome = super.confirmAutocomplete();
    return outcome === 'applied' && this.getText().trimEnd() === typedText.trimEnd() ? 'submit' : outcome;
  }
}

function encodeText(text: string): string {
  return escapeControlCharacters(text).replaceAll('\t', TAB_PLACEHOLDER);
}

function decodeText(text: string): string {
  return text.replaceAll(TAB_PLACEHOLDER, '\t');
}
