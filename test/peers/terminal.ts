import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { getDistPath } from '../../src/util/installation.ts';
import { findExecutable } from '../../src/process/spawn.ts';
import type { TestApp } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';
import { installCondaPeer } from './install.ts';

/** Runs the built CLI in a real terminal, on a private tmux server. `env` holds `NAME=value` assignments. */
export function openTerminal(testApp: TestApp, args: string[], columns = 100, env: string[] = []) {
  const program = findExecutable('tmux', process.env) ?? join(installCondaPeer('tmux', 'tmux'), 'tmux');
  const socket = join(createTempDirectory(), 'tmux');
  const runTmux = (tmuxArgs: string[], input?: string) =>
    execFileSync(program, ['-u', '-f', '/dev/null', '-S', socket, ...tmuxArgs], {
      env: testApp.env,
      encoding: 'utf8',
      input,
    });
  const command = [
    'sh',
    '-c',
    '"$@"; echo "exit code $?"; read -r _',
    'sh',
    'env',
    ...env,
    process.execPath,
    getDistPath('waybill.js'),
    ...args,
  ];
  runTmux(['new-session', '-d', '-x', String(columns), '-y', '40', '-c', testApp.repo.root, ...command]);
  onTestFinished(() => void runTmux(['kill-server']));

  const captureScreen = () => runTmux(['capture-pane', '-p', '-S', '-']).trimEnd();
  const pressKeys = (...keys: string[]) => void runTmux(['send-keys', ...keys]);
  const typeText = (text: string) => pressKeys('-l', '--', text);
  const waitForText = (text: string | RegExp) => expect.poll(captureScreen).toMatch(text);
  /** Returns the text between the last two rules, which is the chat's editor, or else the whole screen. */
  const getInput = () =>
    captureScreen()
      .split(/^─.*─$/m)
      .at(-2)
      ?.trim() ?? captureScreen();
  return {
    screen: captureScreen,
    getInput,
    hangUp: () => void runTmux(['respawn-pane', '-k', 'cat']),
    getStyledScreen: () => runTmux(['capture-pane', '-e', '-p', '-S', '-']),
    getTitle: () => runTmux(['display-message', '-p', '#{pane_title}']),
    resize: (width: number) => void runTmux(['resize-window', '-x', String(width), '-y', '40']),
    waitForInput: (text: string) => expect.poll(getInput).toBe(`› ${text}`.trim()),
    press: pressKeys,
    type: typeText,
    shows: waitForText,
    async enter(text: string) {
      typeText(text);
      await expect.poll(() => removeWhitespace(getInput())).toContain(removeWhitespace(text));
      pressKeys('Enter');
    },
    paste(text: string) {
      runTmux(['load-buffer', '-'], text);
      runTmux(['paste-buffer', '-p']);
    },
  };
}

function removeWhitespace(text: string): string {
  return text.replace(/\s/g, '');
}
