import { type Component, type Focusable, Input, matchesKey, type SelectItem, SelectList } from '../library.ts';
import { escapeSingleLine } from '../../../../contracts/text/escape.ts';
import { findBestMatches } from '../../../../contracts/text/fuzzy.ts';
import { bold, dim, SELECT_LIST_THEME } from '../theme.ts';
import { fitRow, wrapRows } from '../transcript.ts';

const VISIBLE_ITEM_COUNT = 10;
const MAX_MATCHES = 200;

export interface PickerItem extends SelectItem {
  /** Shown below the list while the item is selected. */
  detail?: string;
}

export interface PickerOptions {
  title: string;
  initialQuery?: string;
  findItems(query: string): PickerItem[];
}

/** A component that replaces the editor until it has a result. */
export type Dialog = Component & Focusable;

/** Returns a `findItems` function that matches the labels of `items` fuzzily. */
export function createFuzzyFinder(items: PickerItem[]): PickerOptions['findItems'] {
  return (query) => findBestMatches(items, query, ({ label }) => label, MAX_MATCHES);
}

/** A list with a query field. `onClose` receives the chosen value, or undefined if the user cancels. */
export class Picker implements Dialog {
  readonly #input = new Input();
  readonly #options: PickerOptions;
  readonly #onClose: (value: string | undefined) => void;
  #items: PickerItem[] = [];
  #list!: SelectList;

  constructor(options: PickerOptions, onClose: (value: string | undefined) => void) {
    this.#options = options;
    this.#onClose = onClose;
    if (options.initialQuery) this.#input.handleInput(escapeSingleLine(options.initialQuery));
    this.#updateItems();
  }

  get focused(): boolean {
    return this.#input.focused;
  }

  set focused(isFocused: boolean) {
    this.#input.focused = isFocused;
  }

  handleInput(data: string): void {
    const query = this.#input.getValue();
    if (matchesKey(data, 'escape') || matchesKey(data, 'ctrl+c')) this.#onClose(undefined);
    else if ((['up', 'down', 'pageUp', 'pageDown', 'enter'] as const).some((key) => matchesKey(data, key)))
      this.#list.handleInput(data);
    else this.#input.handleInput(data);
    if (this.#input.getValue() !== query) this.#updateItems();
  }

  invalidate(): void {}

  render(width: number): string[] {
    const selectedValue = this.#list.getSelectedItem()?.value;
    const detail = this.#items.find(({ value }) => value === selectedValue)?.detail;
    return [
      dim('─'.repeat(width)),
      `${bold(this.#options.title)} ${dim('Enter chooses · Esc cancels')}`,
      ...this.#input.render(width),
      ...(this.#items.length > 0 ? this.#list.render(width) : [dim('  Nothing matches.')]),
      ...(detail ? ['', ...wrapRows([escapeSingleLine(detail)], width, '  ').slice(0, 3)] : []),
      dim('─'.repeat(width)),
    ].map((row) => fitRow(row, width));
  }

  #updateItems(): void {
    this.#items = this.#options.findItems(this.#input.getValue());
    const items = this.#items.map(({ value, label, description }) => ({
      value,
      label: escapeSingleLine(label),
      description: description && escapeSingleLine(description),
    }));
    this.#list = new SelectList(items, VISIBLE_ITEM_COUNT, SELECT_LIST_THEME, {
      minPrimaryColumnWidth: 12,
      maxPrimaryColumnWidth: 50,
    });
    this.#list.onSelect = ({ value }) => this.#onClose(value);
  }
}
