import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Env } from '../../contracts/settings.ts';
import { ignoreErrors } from '../../util/ignore-errors.ts';
import { findRealPath, isAtOrUnder } from './paths.ts';

/** Version managers, installed languages and downloaded packages. None of these holds credentials. */
const HOME_TOOLCHAINS = `
  .nvm .volta .fnm .nodenv .bun/bin .deno/bin .local/share/fnm .local/share/pnpm Library/pnpm .config/nvm
  .pyenv .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools .virtualenvs
  .local/share/virtualenvs .conda/envs miniconda3 anaconda3 miniforge3 micromamba .pixi/envs
  .asdf .tool-versions .local/share/mise .config/mise .rbenv .rvm .sdkman/candidates .m2/repository .nix-profile
  .config/go/env sdk .cache/node .cache/ms-playwright .cache/puppeteer .cache/Cypress .cache/pypoetry/virtualenvs`
  .trim()
  .split(/\s+/);

const TOOLCHAIN_VARIABLES = `
  NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME COREPACK_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX GOROOT GOMODCACHE JAVA_HOME
  ASDF_DATA_DIR MISE_DATA_DIR PLAYWRIGHT_BROWSERS_PATH NODE_EXTRA_CA_CERTS SSL_CERT_FILE`
  .trim()
  .split(/\s+/);

/** The parts of an installation prefix that its programs load. `share` is left out: in `~/.local` it holds user data. */
const PREFIX_ENTRIES = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
/** Files that mark a directory as one installed toolchain: Go, Node, a Python environment, a JDK. */
const INSTALLATION_MARKERS = ['pkg/tool', 'include/node', 'pyvenv.cfg', 'conda-meta', 'lib/jvm.cfg'];

/**
 * Returns the existing paths that the user's toolchains need, among those that `isHidden` reports. They are derived
 * only from `env` and from outside `workspace`, since a command could otherwise choose what the next one may read.
 */
export function findToolchainPaths(
  env: Env,
  options: { home: string; workspace: string; isHidden(path: string): boolean },
): string[] {
  const { home, workspace, isHidden } = options;
  const isEligible = (path: string): boolean =>
    isAbsolute(path) && !isAtOrUnder(path, workspace) && !isAtOrUnder(workspace, path) && !isAtOrUnder(home, path);
  const expandProgramDirectory = (directory: string): string[] => {
    const prefix = dirname(directory);
    if (basename(directory) === '.bin') return [directory, ...(basename(prefix) === 'node_modules' ? [prefix] : [])];
    if (basename(directory) !== 'bin' || prefix === home) return [directory];
    if (INSTALLATION_MARKERS.some((marker) => existsSync(join(prefix, marker)))) return [prefix];
    return [directory, ...PREFIX_ENTRIES.map((name) => join(prefix, name))];
  };
  const listLinkedPrograms = (directory: string): string[] =>
    (ignoreErrors(() => readdirSync(directory, { withFileTypes: true })) ?? []).flatMap((entry) => {
      const target = entry.isSymbolicLink() && findRealPath(join(directory, entry.name));
      if (!target) return [];
      return basename(dirname(target)) === 'bin' ? expandProgramDirectory(dirname(target)) : [target];
    });

  const searchPath = [...new Set((env.PATH ?? '').split(delimiter))].map((path) => join(path, '.')).filter(isEligible);
  const cargoHome = env.CARGO_HOME || join(home, '.cargo');
  const candidates = [
    ...searchPath.filter(isHidden).flatMap(expandProgramDirectory),
    ...searchPath.flatMap(listLinkedPrograms),
    ...HOME_TOOLCHAINS.map((path) => join(home, path)),
    ...TOOLCHAIN_VARIABLES.map((name) => env[name] ?? ''),
    env.RUSTUP_HOME || join(home, '.rustup'),
    ...['bin', 'registry', 'git', 'config.toml', 'config'].map((name) => join(cargoHome, name)),
    ...(env.GOPATH || join(home, 'go')).split(delimiter).map((path) => join(path, 'pkg')),
  ];
  return [...new Set(candidates)].filter(
    (path) => isEligible(path) && isHidden(path) && isEligible(findRealPath(path) ?? ''),
  );
}
