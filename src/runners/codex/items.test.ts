import { expect, test } from 'vitest';
import { unwrapShellCommand } from './items.ts';

test.each([
  ["/bin/bash -lc 'npm test'", 'npm test'],
  ['/bin/zsh -lc ls', 'ls'],
  [`/usr/bin/sh -c "echo it's"`, "echo it's"],
])('unwraps %s to %s', (command, expected) => {
  expect(unwrapShellCommand(command)).toBe(expected);
});

// A grant for `npm test` must not match any of these.
test.each([
  "./bash -lc 'npm test'",
  "/tmp/bin/bash -lc 'npm test'",
  "/bin/bash -lc 'npm test' '; rm x'",
  '/bin/bash -lc "npm $(rm x)"',
])('leaves %s unchanged', (command) => {
  expect(unwrapShellCommand(command)).toBe(command);
});
