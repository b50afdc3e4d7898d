import { spawnSync } from 'node:child_process';
import { createOperationError } from '../contracts/errors.ts';
import { findExecutable } from '../process/spawn.ts';
import { decodeUtf8 } from '../util/utf8.ts';

const CLIPBOARD_COMMANDS = [
  ['pbcopy'],
  ['wl-copy'],
  ['xclip', '-selection', 'clipboard'],
  ['xsel', '--clipboard', '--input'],
  ['clip.exe'],
];

export function copyToClipboard(utf8: Uint8Array): void {
  for (const [name = '', ...args] of CLIPBOARD_COMMANDS) {
    const program = findExecutable(name, process.env);
    if (!program) continue;
    // clip.exe reads UTF-16, and pbcopy reads the locale's charset.
    const input = name === 'clip.exe' ? Buffer.from(`\ufeff${decodeUtf8(utf8)}`, 'utf16le') : utf8;
    const env = { ...process.env, LC_ALL: 'en_US.UTF-8' };
    if (spawnSync(program, args, { input, env, stdio: ['pipe', 'ignore', 'ignore'] }).status === 0) return;
  }
  throw createOperationError(
    'no_clipboard',
    'No clipboard program was found, or all of them failed.',
    'Install wl-clipboard, xclip or xsel, or write a file with -o FILE.',
  );
}
