import { expect, it } from 'vitest';
import type { PathRule } from './policy.ts';
import { createSeatbeltWrapper } from './seatbelt.ts';

const RULES: PathRule[] = [
  { type: 'hide', path: '/Users/me' },
  { type: 'write', path: '/Users/me/app' },
  { type: 'read', path: '/Users/me/app/.git' },
  { type: 'deny', path: '/Users/me/app/.env' },
];

/** Returns the text of the profile's last rule that has `action` and names `path`. */
function findLastRule(script: string, action: string, path: string): string | undefined {
  return script
    .split(/\n(?=\()/)
    .findLast((rule) => rule.split('\n', 1)[0]!.includes(action) && rule.includes(`(subpath "${path}")`));
}

// Only the generated profile is checked, since Seatbelt exists only on macOS.
it('translates the path rules and the network level into a Seatbelt profile', () => {
  const spec = { cwd: '/Users/me/app', rules: RULES, pinnedDirectories: [], env: { TMPDIR: '/private/t' } };
  const script = createSeatbeltWrapper({ ...spec, access: 'write' }).argv[2]!;
  expect(findLastRule(script, 'file-read*', '/Users/me')).toMatch(/^\(deny/);
  expect(findLastRule(script, 'file-read*', '/Users/me/app')).toMatch(/^\(allow/);
  expect(findLastRule(script, 'file-read*', '/Users/me/app/.env')).toMatch(/^\(deny/);
  expect(findLastRule(script, 'file-write*', '/Users/me/app')).toMatch(/^\(allow/);
  expect(findLastRule(script, 'file-write*', '/Users/me/app/.git')).toMatch(/^\(deny/);
  expect(findLastRule(script, 'file-write*', '/Users/me')).toBeUndefined();
  expect(script).not.toContain('(allow network*)');
  expect(createSeatbeltWrapper({ ...spec, access: 'host' }).argv[2]).toContain('(allow network*)');
});
