#!/usr/bin/env node
// The launcher. It is bundled separately from the rest, which it loads from the sibling `lib/` directory.
import { readFileSync, writeSync } from 'node:fs';
import { createRequire, Module } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import manifest from '../../package.json' with { type: 'json' };

/** The Node version, platform and architecture that produced the bytecode. Defined by the build. */
declare const BUILT_WITH: string | undefined;

const args = process.argv.slice(2);
if (args.length === 1 && args[0] === '--version') writeSync(1, `${manifest.version}\n`);
else {
  const { main } = loadMainModule();
  void main(args).then((code) => (process.exitCode ||= code));
}

/** Loads the bundle, or `main.ts` when this file runs from source. */
function loadMainModule(): typeof import('./main.ts') {
  if (typeof BUILT_WITH === 'undefined') return createRequire(import.meta.url)('./main.ts');
  return createChunkLoader(join(dirname(fileURLToPath(import.meta.url)), 'lib'))(
    './main.js',
  ) as typeof import('./main.ts');
}

/**
 * The `require` of the chunks in a folder. It loads them with the bytecode that the build saved, which is faster than
 * `module.enableCompileCache()`. Any other Node compiles the source: V8's own check passes bytecode from another
 * build of its version.
 */
function createChunkLoader(directory: string): (id: string) => unknown {
  const nodeRequire = createRequire(join(directory, 'main.js'));
  const hasBytecode = BUILT_WITH === `${process.version} ${process.platform} ${process.arch}`;
  return function loadChunk(id) {
    if (!id.startsWith('./')) return nodeRequire(id);
    const filename = join(directory, id);
    if (!nodeRequire.cache[filename]) {
      const cachedData = hasBytecode ? readFileSync(`${filename}.bytecode`) : undefined;
      const script = new Script(Module.wrap(readFileSync(filename, 'utf8')), { filename, cachedData });
      const chunk = (nodeRequire.cache[filename] = new Module(filename));
      script.runInThisContext()(chunk.exports, loadChunk, chunk, filename, directory);
      chunk.loaded = true;
    }
    return nodeRequire.cache[filename]!.exports;
  };
}
