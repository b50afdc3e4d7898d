// Installs large third-party programs on first use, outside the repository, and caches them for later runs.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Tests run with a minimal environment. Installers need the real one, for its registry and certificate settings. */
export const installerEnv: NodeJS.ProcessEnv =
  (globalThis as { installerEnv?: NodeJS.ProcessEnv }).installerEnv ?? process.env;

const PEERS_DIRECTORY =
  installerEnv.WAYBILL_TEST_PEERS ?? join(installerEnv.HOME ?? homedir(), '.cache', 'waybill-peers');

/** Runs `install` in the directory for `name` unless it has already succeeded there, and returns that directory. */
export function ensureInstalled(name: string, install: (directory: string) => void): string {
  const directory = join(PEERS_DIRECTORY, name.replaceAll(/[^\w.-]+/g, '-'));
  const markerPath = `${directory}.installed`;
  if (existsSync(markerPath)) return directory;
  mkdirSync(PEERS_DIRECTORY, { recursive: true });
  install(directory);
  writeFileSync(markerPath, '');
  return directory;
}

export function runInstaller(command: string, args: string[], cwd: string = PEERS_DIRECTORY): void {
  execFileSync(command, args, { cwd, env: installerEnv, stdio: ['ignore', 2, 2] });
}

/** Installs the npm package `spec` at an exact version, and returns the `node_modules` directory that contains it. */
export function installNpmPeer(spec: string): string {
  const directory = ensureInstalled(spec, (target) => {
    mkdirSync(target, { recursive: true });
    runInstaller('npm', ['install', '--prefix', target, '--no-audit', '--no-fund', '--loglevel=error', spec]);
  });
  return join(directory, 'node_modules');
}

/** Installs the conda-forge package `spec` with micromamba, and returns its `bin` directory. */
export function installCondaPeer(name: string, spec: string): string {
  const directory = ensureInstalled(name, (target) =>
    runInstaller('micromamba', ['create', '-y', '-q', '-p', target, '--override-channels', '-c', 'conda-forge', spec]),
  );
  return join(directory, 'bin');
}
