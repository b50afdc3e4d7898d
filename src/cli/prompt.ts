import { createInterface } from 'node:readline/promises';
import { escapeControlCharacters } from '../contracts/text/escape.ts';

/**
 * Prompts on the terminal. Returns the answer in lower case, or an empty string if the input ends or `signal` aborts.
 */
export async function promptUser(question: string, signal?: AbortSignal): Promise<string> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  // While it reads a line, readline intercepts Ctrl-C.
  terminal.once('SIGINT', () => {
    terminal.close();
    // On Windows, a process that signals itself exits immediately, without calling its listeners.
    if (!process.emit('SIGINT', 'SIGINT')) process.kill(process.pid, 'SIGINT');
  });
  return (
    await Promise.race([terminal.question(`${escapeControlCharacters(question)} `, { signal }).catch(() => ''), closed])
  )
    .trim()
    .toLowerCase();
}

export async function promptForConfirmation(question: string): Promise<boolean> {
  return ['y', 'yes'].includes(await promptUser(`${question} [y/N]`));
}
