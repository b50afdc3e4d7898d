// Bundles the CLI into dist/, and the workbench into dist/web. `--no-web` skips the workbench.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type InputOptions, type Plugin } from 'rolldown';
import { BUNDLED_GRAMMARS } from '../src/context/views/grammars/bundled.ts';
import { createNoticesPlugin } from './notices.ts';
import { root, listSourceFiles } from './sources.ts';

const dist = join(root, 'dist');
const manifest: { dependencies: Record<string, string> } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Runtime dependencies contain native or WebAssembly files, so they stay outside the bundle. */
const external = Object.keys(manifest.dependencies).map((name) => new RegExp(`^${name}(/|$)`));

/** Each `NAME.worker.ts` becomes `dist/NAME.worker.js`. */
const workers = listSourceFiles('src')
  .filter((path) => path.endsWith('.worker.ts'))
  .map((path) => [basename(path, '.ts'), path]);

/**
 * The modules that a warm `pack` loads, and those that a warm `context` adds. Each list and its imports form one chunk.
 */
const CORE_MODULES = resolveSourcePaths(['cli/main.ts', 'cli/commands/context/pack.ts']);
const PREVIEW_MODULES = resolveSourcePaths([
  'cli/commands/context/context.ts',
  'context/instructions/project-instructions.ts',
  'runners/builtin/runner.ts',
]);

/**
 * The modules added by reading a settings file and by executing a run. Ungrouped, they would be forty small chunks to
 * resolve and load.
 */
const SETTINGS_MODULES = resolveSourcePaths([
  'config/toml/parse.ts',
  'contracts/schemas/config.ts',
  'contracts/schemas/project.ts',
]);
/** The modules that rank files, for `suggest` and the map. */
const SEARCH_MODULES = resolveSourcePaths(['search/suggest.ts', 'search/format.ts', 'app/search/suggest.ts']);
const RUN_MODULES = resolveSourcePaths([
  'cli/commands/threads/run.ts',
  'app/wiring/run-context.ts',
  'runs/execute.ts',
  'runners/builtin/loop.ts',
  'providers/send.ts',
]);

/** Cached token counts, cut offsets and scan results are valid only for the code and libraries that computed them. */
const cacheVersionFiles = [
  'package.json',
  'package-lock.json',
  ...['context', 'secrets', 'workspace', 'util', 'contracts'].flatMap((name) => listSourceFiles(`src/${name}`)),
];
const cacheVersion = hash(
  'sha256',
  cacheVersionFiles.map((path) => readFileSync(resolve(root, path), 'utf8')).join(''),
);

for (const name of existsSync(dist) ? readdirSync(dist) : []) {
  if (name !== 'web') rmSync(join(dist, name), { recursive: true, force: true });
}

const common: InputOptions = {
  cwd: root,
  platform: 'node',
  // A module may be imported dynamically for one command and statically for another.
  checks: { ineffectiveDynamicImport: false },
  external,
  // The UMD entry point of jsonc-parser hides its `require` calls from bundlers.
  resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
  transform: {
    target: 'node26',
    define: {
      CACHE_VERSION: JSON.stringify(cacheVersion.slice(0, 12)),
      BUILT_WITH: JSON.stringify(`${process.version} ${process.platform} ${process.arch}`),
    },
  },
};
// The output is CommonJS, because Node's ES module loader would take a quarter of a warm command's time.
await build({ ...common, input: 'src/cli/waybill.ts', output: { dir: dist, format: 'cjs' } });
await build({
  ...common,
  input: {
    'lib/main': 'src/cli/main.ts',
    'lib/schemas': 'src/contracts/schemas/catalog.ts',
    ...Object.fromEntries(workers),
  },
  plugins: [createVocabularyPlugin(), createNoticesPlugin(Object.values(BUNDLED_GRAMMARS))],
  output: {
    dir: dist,
    format: 'cjs',
    dynamicImportInCjs: false,
    // Node reads ASCII several times faster than other text.
    charset: 'ascii',
    // Names are kept, so that a stack trace can be read.
    minify: { compress: true, mangle: false },
    chunkFileNames: 'lib/[name]-[hash].js',
    codeSplitting: {
      groups: [
        { name: 'core', test: (id) => CORE_MODULES.includes(resolve(id)), priority: 3 },
        { name: 'preview', test: (id) => PREVIEW_MODULES.includes(resolve(id)), priority: 2 },
        { name: 'settings', test: (id) => SETTINGS_MODULES.includes(resolve(id)), priority: 1 },
        { name: 'search', test: (id) => SEARCH_MODULES.includes(resolve(id)), priority: 1 },
        { name: 'running', test: (id) => RUN_MODULES.includes(resolve(id)) },
      ],
    },
  },
});
writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
for (const [name, packageName] of Object.entries(BUNDLED_GRAMMARS)) {
  const grammar = join(root, 'node_modules', packageName, 'out', `tree-sitter-${name}.wasm`);
  cpSync(grammar, join(dist, 'grammars', `${name}.wasm`));
}
chmodSync(join(dist, 'waybill.js'), 0o755);
execFileSync(process.execPath, [join(root, 'scripts', 'bytecode.ts'), join(dist, 'lib')]);

const schemas: { FORMAT_NAMES: string[]; formatJsonSchema(name: string): string } = createRequire(import.meta.url)(
  join(dist, 'lib', 'schemas.js'),
);
mkdirSync(join(dist, 'schemas'));
for (const name of schemas.FORMAT_NAMES)
  writeFileSync(join(dist, 'schemas', `${name}.json`), schemas.formatJsonSchema(name));

if (!process.argv.includes('--no-web') && existsSync(join(root, 'web', 'index.html'))) {
  const vite = await import('vite');
  await vite.build({ root: join(root, 'web'), logLevel: 'warn', plugins: [createNoticesPlugin(['tailwindcss'])] });
}

function resolveSourcePaths(paths: string[]): string[] {
  return paths.map((path) => join(root, 'src', path));
}

/** Bundles what the tokenizer's vocabulary module exports in place of the module, with its table as a file of its own. */
function createVocabularyPlugin(): Plugin {
  return {
    name: 'packed-vocabulary',
    load: {
      filter: { id: /tokenizer[/\\]vocabulary\.ts$/ },
      async handler(id) {
        const { byteWords, ranks }: { byteWords: unknown[]; ranks: Int32Array } = await import(pathToFileURL(id).href);
        this.emitFile({ type: 'asset', fileName: 'lib/o200k_base.bin', source: new Uint8Array(ranks.buffer) });
        return `import { readFileSync } from 'node:fs';
          export const ranks = new Int32Array(readFileSync(new URL('o200k_base.bin', import.meta.url)).buffer);
          export const byteWords = JSON.parse(${JSON.stringify(JSON.stringify(byteWords))});`;
      },
    },
  };
}
