// Saves V8's bytecode beside each CommonJS file in a directory, for src/cli/waybill.ts to load.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Module } from 'node:module';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const [directory = ''] = process.argv.slice(2);

/** Commands execute most of these chunks, so they are compiled eagerly. For the others, only the top level is saved. */
const EAGER_CHUNK_PATTERN = /^(?:core|preview|settings|search|running)\b/;

for (const filename of readdirSync(directory).filter((name) => name.endsWith('.js'))) {
  const path = join(directory, filename);
  // V8 compiles a function on its first call unless `--no-lazy` is set. It accepts bytecode only under the flags it was
  // saved with, so the flag is restored before saving.
  if (EAGER_CHUNK_PATTERN.test(filename)) setFlagsFromString('--no-lazy');
  // `filename` is saved with the bytecode, so it must not include the build machine's directory.
  const script = new Script(Module.wrap(readFileSync(path, 'utf8')), { filename });
  setFlagsFromString('--lazy');
  writeFileSync(`${path}.bytecode`, script.createCachedData());
}
