import { getCommands } from './commands.ts';
import { openPalette } from './palette.tsx';

const SEQUENCE_TIMEOUT_MS = 1500;

export function listenForShortcuts(): void {
  let lastKeyPress = { key: '', at: 0 };
  window.addEventListener('keydown', (event) => {
    const hasModifier = event.metaKey || event.ctrlKey;
    if (hasModifier && event.key === 'k') {
      event.preventDefault();
      return openPalette();
    }
    const isTyping = (event.target as Element).closest(
      'textarea, select, dialog, [role=menu], input:not([type=checkbox])',
    );
    if (hasModifier || event.altKey || isTyping) return;
    const sequence =
      event.timeStamp - lastKeyPress.at < SEQUENCE_TIMEOUT_MS ? `${lastKeyPress.key} ${event.key}` : event.key;
    const commands = getCommands();
    const command = commands.find(({ keys }) => keys === sequence) ?? commands.find(({ keys }) => keys === event.key);
    lastKeyPress = { key: command ? '' : event.key, at: event.timeStamp };
    if (!command) return;
    event.preventDefault();
    command.run();
  });
}
