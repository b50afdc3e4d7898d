import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { createTempDirectory } from '../../test/support/repo.ts';
import { findExecutable } from '../process/spawn.ts';
import { matchesCommandPatterns, suggestCommandPatterns } from './command-patterns.ts';

const PATTERNS = ['git diff *', 'tail *', 'npm test'];

it.each([
  'git diff',
  'git diff --stat HEAD~1 -- "a b" src/*.{ts,js}',
  `"git" 'diff' $BASE`,
  'git diff 2>&1 | tail -n 5 && (npm test >/dev/null); npm  test',
  'tail "$(git diff --name-only)"',
  "tail '$(evil)' \\$x # ; evil",
])('matches %s', (command) => expect(matchesCommandPatterns(command, PATTERNS)).toBe(true));

it.each([
  '',
  'git difftool',
  'git -c core.pager=evil diff',
  'git $SUB',
  'git dif?',
  'npm test -- --update',
  'git diff; evil',
  'git diff\nevil',
  'git diff | evil',
  'git diff $(evil)',
  'git diff `evil`',
  'git diff <(evil)',
  'git diff ${x:-$(evil)}',
  'git diff ${x@P}',
  'git diff $((a[$(evil)]))',
  'git diff > out.patch',
  'git diff >& out.patch',
  'tail < /dev/tcp/127.0.0.1/1',
  'tail <<EOF\n$(evil)\nEOF',
  'GIT_EXTERNAL_DIFF=evil git diff',
  'PATH=.; git diff',
  'git() { evil; }; git diff',
  'git diff "unclosed',
])('does not match %s', (command) => expect(matchesCommandPatterns(command, PATTERNS)).toBe(false));

it('never matches a builtin that evaluates its arguments', () => {
  expect(matchesCommandPatterns(`printf -v 'a[$(evil)]' x`, ['printf *'])).toBe(false);
});

it.each([
  ['npm test -- a.ts 2>&1 | tail -5', ['npm test *', 'tail *']],
  ['npm run build', ['npm run build *']],
  ['python3 -m pytest -x', ['python3 -m pytest *']],
  ['pytest tests/a.py', ['pytest *']],
  ['node --test', ['node --test *']],
  ['git -C a push', []],
  ['bash -c "make"', []],
  ['sudo make install', []],
  ['make > log', []],
])('suggests narrow patterns for %s', (command, expected) => expect(suggestCommandPatterns(command)).toEqual(expected));

/** Every program is a function that logs its arguments, and PATH is empty, so nothing real can run. */
const PRELUDE = `PATH=; x='evil'; y='a[$(evil)]'
log() { builtin printf '%s\\0' "$*" >&3; }
command_not_found_handle() { log "$@"; }
git() { log git "$@"; }; tail() { log tail "$@"; }; npm() { log npm "$@"; }; evil() { log evil; }
`;

it('runs nothing in Bash that the patterns do not name, for any matching command', { timeout: 120_000 }, async () => {
  const fragment = fc.constantFrom(
    ...[
      [
        ' ',
        ' ',
        ' ',
        ';',
        '\n',
        '&&',
        '||',
        '|',
        '|&',
        '&',
        '(',
        ')',
        '{',
        '}',
        '[',
        ']',
        '#',
        '!',
        '=',
        '*',
        '~',
        ',',
      ],
      [
        '"',
        "'",
        '\\',
        '`',
        '$',
        '$(',
        '${',
        '$[',
        '$((',
        "$'",
        '$"',
        '<(',
        '>(',
        '@(',
        '>',
        '<',
        '<<',
        '>&',
        '2>&1',
        '\t',
        '\r',
      ],
      [
        'evil',
        'evil',
        'git diff',
        'tail',
        'npm test',
        'x',
        '$x',
        '${y}',
        'y',
        'a',
        '/dev/null',
        'case',
        'esac',
        '\u00a0',
      ],
    ].flat(),
  );
  const { word } = fc.letrec<{ word: string }>((tie) => ({
    word: fc.oneof(
      { maxDepth: 3 },
      fc.array(fragment, { minLength: 1, maxLength: 4 }).map((parts) => parts.join('')),
      fc
        .tuple(
          tie('word'),
          fc.constantFrom('"@"', "'@'", '$(tail @)', '"$(tail @)"', '{a,@}', '[@]', '${x:-@}', '(tail @)'),
        )
        .map(([inner, template]) => template.replace('@', () => inner)),
    ),
  }));
  const candidate = fc
    .tuple(
      fc.constantFrom('git diff ', 'git diff', 'tail ', 'npm test', 'git ', ''),
      fc.array(word, { minLength: 1, maxLength: 3 }),
    )
    .map(([start, words]) => start + words.join(''));
  const cwd = createTempDirectory();
  const bash = findExecutable('bash', process.env)!;
  await fc.assert(
    fc.property(
      candidate.filter((command) => matchesCommandPatterns(command, PATTERNS)),
      (command) => {
        const { output } = spawnSync(bash, ['--norc', '-c', PRELUDE + command], {
          cwd,
          env: {},
          stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
        });
        for (const call of String(output[3]).split('\0').slice(0, -1))
          expect(call).toMatch(/^(?:(?:git diff|tail)(?: |$)|npm test$)/);
        expect(readdirSync(cwd)).toEqual([]);
      },
    ),
    { numRuns: Number(process.env.WAYBILL_TEST_PATTERN_RUNS ?? 500) },
  );
});
