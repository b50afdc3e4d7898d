import { spawnSync } from 'node:child_process';

/**
 * Returns a command prefix that restricts networking to loopback. Returns an empty prefix and logs a warning if network
 * namespaces are unavailable.
 */
export function getLoopbackOnlyPrefix(): string[] {
  const wrapper = ['-n', '-rn']
    .map((flags) => ['unshare', flags, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'])
    .find(([program, ...args]) => spawnSync(program!, [...args, 'true']).status === 0);
  if (!wrapper)
    console.warn('No network namespace is available. The agents still get only dummy keys and a loopback model.');
  return wrapper ?? [];
}
