import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreErrors } from '../../util/ignore-errors.ts';
import { findCoveringRule, normalizeRules } from './path-rules.ts';
import { encodeRecords, findRealPath, findStats, listAncestors } from './paths.ts';
import type { CommandWrapper, PathRule, SandboxSpec } from './policy.ts';
import { buildSeccompFilter } from './seccomp.ts';

/** The options that every sandbox uses, and that the probe therefore tests. */
export const ISOLATION_ARGUMENTS: string[] = [
  '--unshare-user',
  '--unshare-pid',
  '--die-with-parent',
  '--cap-drop',
  'ALL',
];

/**
 * Writes the files that bubblewrap reads into `directory`, and returns the wrapper for `spec`. With `joinNetworkArgv`,
 * the command joins that network namespace instead of getting its own.
 */
export function createBubblewrapWrapper(
  spec: SandboxSpec,
  options: { program: string; directory: string; joinNetworkArgv?: string[] },
): CommandWrapper {
  const { program, directory, joinNetworkArgv } = options;
  const isHost = spec.access === 'host';
  const rules = normalizeRules(isHost ? spec.rules : [...spec.rules, ...listSocketRules(spec.rules)]);
  const mounts = rules.flatMap((rule) => [...listMountPointGuards(rule, rules), rule]);
  const args = [
    ...ISOLATION_ARGUMENTS,
    ...(isHost ? ['--dev-bind', '/', '/'] : ['--ro-bind', '/', '/', '--unshare-ipc', '--seccomp', '4']),
    ...(isHost || joinNetworkArgv ? [] : ['--unshare-net']),
    // A directory that is a mount point anywhere in the namespace cannot be renamed. The workspace is then mounted over
    // these, so that they do not make renames between its directories fail as cross-device.
    ...spec.pinnedDirectories.toSorted((a, b) => b.length - a.length).flatMap((path) => ['--tmpfs', path]),
    ...(isHost ? [] : ['--dev', '/dev']),
    '--proc',
    '/proc',
    ...normalizeRules(mounts).flatMap(formatMount),
    // Otherwise a write to a hidden directory would succeed and be lost.
    ...normalizeRules(mounts).flatMap(({ type, path }) => (type === 'hide' ? ['--remount-ro', path] : [])),
    '--chdir',
    spec.cwd,
  ];
  const inputFiles = [join(directory, 'arguments'), ...(isHost ? [] : [join(directory, 'seccomp')])];
  writeFileSync(inputFiles[0]!, encodeRecords(args));
  if (inputFiles[1]) writeFileSync(inputFiles[1], buildSeccompFilter());
  return { argv: [...(joinNetworkArgv ?? []), program, '--args', '3', '--'], inputFiles, ownsProcesses: true };
}

function formatMount({ type, path, source = path }: PathRule): string[] {
  if (type === 'hide') return ['--tmpfs', path];
  if (type === 'symlink') return ['--symlink', source, path];
  // The mount does not allow devices, so opening the file fails with EACCES.
  if (type === 'deny') return ['--ro-bind', '/dev/null', path];
  return [type === 'read' ? '--ro-bind' : '--bind', source, path];
}

/**
 * A mount point inside a private, writable directory such as /tmp would be created in directories that an earlier
 * command can replace with symlinks. An empty file system on the outermost of them prevents that.
 */
function listMountPointGuards(rule: PathRule, rules: PathRule[]): PathRule[] {
  const parent = findCoveringRule(rules, join(rule.path, '..'));
  const outermost = parent?.type === 'write' && parent.source && listAncestors(rule.path, parent.path).at(-1);
  return outermost ? [{ type: 'hide', path: outermost }] : [];
}

/** A read-only mount does not prevent connections to a Unix socket, so each visible socket of the host is masked. */
function listSocketRules(rules: PathRule[]): PathRule[] {
  const table = ignoreErrors(() => readFileSync('/proc/net/unix', 'utf8')) ?? '';
  const boundPaths = new Set(Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), (match) => match[1]!));
  return [...boundPaths].flatMap((boundPath): PathRule[] => {
    const path = findRealPath(boundPath);
    if (!path || path.startsWith('/dev/') || !findStats(path)?.isSocket()) return [];
    const rule = findCoveringRule(rules, path);
    // A socket that the user listed in allow_read or allow_write has a rule of its own.
    return rule && (rule.type === 'hide' || rule.source || rule.path === path) ? [] : [{ type: 'deny', path }];
  });
}
