// Checks views of real code with each language's own parser, or with ctags.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseSync } from 'oxc-parser';
import { describe, expect, test } from 'vitest';
import { ensureCorpus, unpackDebianPackage, listMatchingFiles } from '../../bench/corpora.ts';
import { applyCuts } from '../../src/context/views/cuts.ts';
import { findCuts } from '../../src/context/views/skeleton.ts';
import { createTempDirectory } from '../support/repo.ts';
import { ensureInstalled } from './install.ts';

const VIEWS = ['skeleton', 'outline'] as const;
const SYNTAX_TREE_SCRIPTS_DIRECTORY = join(import.meta.dirname, 'skeletons');

describe('the syntax tree outside function bodies and comments is unchanged', () => {
  test.for([
    {
      name: 'TypeScript, small',
      root: () => ensureCorpus('small'),
      match: /\.ts$/,
      shapes: serializeScriptTrees,
      most: 0.85,
    },
    {
      name: 'TypeScript',
      root: () => ensureCorpus('medium'),
      match: /\.ts$/,
      shapes: serializeScriptTrees,
      most: 0.85,
    },
    { name: 'Python', root: () => ensureCorpus('medium'), match: /\.py$/, shapes: serializePythonTrees, most: 0.6 },
    { name: 'Go', root: () => ensureCorpus('large'), match: /\.go$/, shapes: serializeGoTrees, most: 0.6 },
  ])('$name', async ({ root, match, shapes, most }) => {
    const paths = listMatchingFiles(root(), match);
    const before = shapes(root(), paths);
    for (const view of VIEWS) {
      const { folder: directory, unsupported, share } = await renderViews(root(), paths, view);
      const after = shapes(directory, paths);
      expect(paths.filter((_, index) => before[index] !== 'invalid' && after[index] !== before[index])).toEqual([]);
      // Go's testdata directories contain intentionally invalid code.
      expect(unsupported.filter((path) => !path.includes('testdata'))).toEqual([]);
      expect(before.filter((syntaxTree) => syntaxTree === 'invalid').length).toBeLessThan(paths.length / 50);
      expect(share).toBeLessThan(most);
    }
  });
});

describe('ctags finds the same declarations', () => {
  test.for([
    { name: 'Ruby', from: 'libruby3.1', match: /ruby\/3\.1\.0\/(net|rubygems)\/.*\.rb$/ },
    { name: 'PHP', from: 'php-symfony-console', match: /\.php$/ },
    { name: 'Rust', from: 'librust-regex-syntax-dev', match: /\.rs$/ },
    { name: 'C', from: 'zlib1g-dev', match: /\.[ch]$/, hasMacros: true },
    // In gtest-internal.h, ctags misreports one function's locals as members.
    {
      name: 'C++',
      from: 'googletest',
      match: /googletest\/googletest\/(src|include)\/(?!.*gtest-internal\.h).*\.(cc|h)$/,
      hasMacros: true,
    },
  ])('$name', async ({ from, match, hasMacros }) => {
    const root = unpackDebianPackage(from);
    const paths = listMatchingFiles(root, match);
    const before = listDeclarations(root, paths);
    expect(before.length).toBeGreaterThan(100);
    for (const view of VIEWS) {
      const { folder: directory, unsupported, share } = await renderViews(root, paths, view);
      if (!hasMacros) expect([unsupported, (await renderViews(directory, paths, view)).unsupported]).toEqual([[], []]);
      const after = new Set(listDeclarations(directory, paths));
      expect(before.filter((tag) => !after.has(tag))).toEqual([]);
      expect(share).toBeLessThan(0.8);
    }
  });
});

/** Writes each file's `view` into a new directory. `share` is the ratio of their total size to that of the sources. */
async function renderViews(root: string, paths: string[], view: (typeof VIEWS)[number]) {
  const directory = createTempDirectory();
  const unsupported: string[] = [];
  const bytes = { before: 0, after: 0 };
  for (const path of paths) {
    const source = readFileSync(join(root, path));
    const result = await findCuts(path, source, view);
    if ('unsupported' in result && !result.unsupported.includes('only comments')) unsupported.push(path);
    const body = 'cuts' in result ? applyCuts(source, result.cuts).body : source;
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), body);
    bytes.before += source.length;
    bytes.after += body.length;
  }
  return { folder: directory, unsupported, share: bytes.after / bytes.before };
}

function serializeScriptTrees(root: string, paths: string[]) {
  return paths.map((path) => {
    const { program, errors } = parseSync(path, readFileSync(join(root, path), 'utf8'));
    if (errors.length > 0) return 'invalid';
    return JSON.stringify(program.body, function (this: { type?: string }, key, value) {
      const isBody = this.type?.includes('Function') && (key === 'body' || key === 'expression');
      if (isBody || key === 'start' || key === 'end') return undefined;
      return typeof value === 'bigint' ? String(value) : value;
    });
  });
}

function serializePythonTrees(root: string, paths: string[]) {
  return runAndReadLines('python3', [join(SYNTAX_TREE_SCRIPTS_DIRECTORY, 'shape.py')], root, paths);
}

function serializeGoTrees(root: string, paths: string[]) {
  const buildDirectory = ensureInstalled('go-shape', (directory) => {
    const root = createTempDirectory();
    // The toolchain package contains a few generated files that the source package needs.
    for (const name of ['golang-1.19-src', 'golang-1.19-go']) {
      cpSync(join(unpackDebianPackage(name), 'usr'), root, { recursive: true, verbatimSymlinks: true });
    }
    const GOROOT = join(root, 'lib/go-1.19');
    execFileSync(
      join(GOROOT, 'bin/go'),
      ['build', '-o', join(directory, 'shape'), join(SYNTAX_TREE_SCRIPTS_DIRECTORY, 'shape.go')],
      {
        cwd: root,
        env: {
          GOROOT,
          GOPATH: createTempDirectory(),
          GOCACHE: createTempDirectory(),
          GOPROXY: 'off',
          CGO_ENABLED: '0',
        },
      },
    );
  });
  return runAndReadLines(join(buildDirectory, 'shape'), [], root, paths);
}

/** Returns the declarations outside functions, as `path kind name`. */
function listDeclarations(root: string, paths: string[]) {
  const ctags = join(unpackDebianPackage('universal-ctags'), 'usr/bin/ctags-universal');
  const args = ['--output-format=json', '--fields=+ne', '--kinds-c=+p', '--kinds-c++=+p', '--extras=-{anonymous}'];
  const allTags = runAndReadLines(ctags, [...args, '-f', '-', '-L', '-'], root, paths).map((line) => JSON.parse(line));
  const functions = allTags.filter((tag) => /function|method/i.test(tag.kind));
  const isLocal = (tag: any) =>
    /function|method/i.test(tag.scopeKind ?? '') ||
    // ctags lists the locals of PHP's closures as members.
    (tag.path.endsWith('.php') && tag.kind === 'variable') ||
    functions.some((outer) => outer.path === tag.path && outer.line < tag.line && tag.line < outer.end);
  return allTags.filter((tag) => !isLocal(tag)).map((tag) => `${tag.path} ${tag.kind} ${tag.name}`);
}

function runAndReadLines(command: string, args: string[], cwd: string, paths: string[]) {
  const output = execFileSync(command, args, { cwd, input: paths.join('\n'), encoding: 'utf8', maxBuffer: 2 ** 28 });
  return output.trim().split('\n');
}
