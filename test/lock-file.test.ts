import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const text = readFileSync(new URL('../package-lock.json', import.meta.url), 'utf8');
const packages: Record<string, { optionalDependencies?: object }> = JSON.parse(text).packages;

test("the lock file has every platform's binaries, so that npm ci works on each", () => {
  const locked = new Set(Object.keys(packages).map((path) => path.split('node_modules/').at(-1)));
  const optional = Object.values(packages).flatMap((entry) => Object.keys(entry.optionalDependencies ?? {}));
  expect(optional).toEqual(
    expect.arrayContaining(['@oxc-parser/binding-darwin-arm64', '@oxc-parser/binding-win32-x64-msvc']),
  );
  expect(optional.filter((name) => !locked.has(name))).toEqual([]);
});

test('the lock file contains no registry URLs', () => {
  expect(text).not.toContain('"resolved"');
});
