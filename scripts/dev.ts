// `npm run dev`: serves the workbench, and rebuilds what changes. Its arguments go to `waybill ui`.
import './setup.ts';
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { root } from './sources.ts';

const DEBOUNCE_MS = 150;
const [{ watch }, vite] = await Promise.all([import('chokidar'), import('vite')]);

function startServer(...extra: string[]): ChildProcess {
  const args = [join(root, 'dist', 'waybill.js'), 'ui', ...process.argv.slice(2), ...extra];
  return spawn(process.execPath, args, { cwd: process.env.INIT_CWD, stdio: 'inherit' });
}

let server = startServer();
let pending = Promise.resolve();
let timer: NodeJS.Timeout | undefined;

/** Rebuilds and restarts the server. Sessions do not survive a restart, so it prints a new sign-in link. */
async function restartServer(): Promise<void> {
  if (server.kill()) await once(server, 'exit');
  const { status } = spawnSync(process.execPath, [join(root, 'scripts', 'build.ts'), '--no-web'], { stdio: 'inherit' });
  if (status === 0) server = startServer('--no-open');
}

watch(join(root, 'src'), { ignoreInitial: true, ignored: /\.test\.ts$/ }).on('all', () => {
  clearTimeout(timer);
  timer = setTimeout(() => (pending = pending.then(restartServer)), DEBOUNCE_MS);
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => (server.kill(), process.exit()));

// The server reads pages from disk, so a change under web/ needs only a reload.
await vite.build({
  root: join(root, 'web'),
  logLevel: 'warn',
  build: { watch: {}, minify: false, sourcemap: true, emptyOutDir: false },
});
