import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isOwnerAlive } from '../app/recovery.ts';
import { writeAtomic } from '../util/atomic-write.ts';

const PROBE_TIMEOUT_MS = 3000;

/**
 * Records that this process serves `port`. `ownerId` identifies the process and is not secret. Returns a function that
 * removes the record.
 */
export function registerServer(home: string, port: number, ownerId: string): () => void {
  mkdirSync(getPortsDirectory(home), { recursive: true, mode: 0o700 });
  const file = join(getPortsDirectory(home), String(port));
  writeAtomic(file, ownerId);
  return () => rmSync(file, { force: true });
}

/**
 * Returns the port of a running workbench for `home`: `requestedPort` if it is given, otherwise any. Returns null if
 * there is none.
 */
export async function findRunningServer(home: string, requestedPort?: number): Promise<number | null> {
  const directory = getPortsDirectory(home);
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    if (!/^\d+$/.test(name) || (requestedPort !== undefined && Number(name) !== requestedPort)) continue;
    const ownerId = readFileSync(join(directory, name), 'utf8');
    if (!isOwnerAlive(ownerId)) rmSync(join(directory, name), { force: true });
    else if (await isServedBy(Number(name), ownerId)) return Number(name);
  }
  return null;
}

/**
 * Returns whether the server on `port` identifies itself as `ownerId`. The record alone is not enough, since process
 * ids and ports are reused.
 */
async function isServedBy(port: number, ownerId: string): Promise<boolean> {
  try {
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const response = await fetch(`http://127.0.0.1:${port}/alive`, { signal, redirect: 'error' });
    return (await response.text()) === ownerId;
  } catch {
    return false;
  }
}

function getPortsDirectory(home: string): string {
  return join(home, 'workbench', 'ports');
}
