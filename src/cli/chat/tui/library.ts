// The parts of pi-tui that the prompt needs. Its index would also load the Markdown parser and unused components.
export { Editor } from '@earendil-works/pi-tui/dist/components/editor.js';
export { Input } from '@earendil-works/pi-tui/dist/components/input.js';
export { SelectList } from '@earendil-works/pi-tui/dist/components/select-list.js';
export { isKeyRelease, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
export { setCapabilities } from '@earendil-works/pi-tui/dist/terminal-image.js';
export { ProcessTerminal } from '@earendil-works/pi-tui/dist/terminal.js';
export { TuiMainScreen } from '@earendil-works/pi-tui/dist/tui-main-screen.js';
export { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui/dist/utils.js';
export type { Component, Focusable, KeyId, SelectItem, TUI } from '@earendil-works/pi-tui';
