import { execFile, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { SAFE_WORKING_DIRECTORY } from '../util/installation.ts';
import { getErrorCode } from '../contracts/errors.ts';
import { ignoreErrors } from '../util/ignore-errors.ts';
import { waitUntil } from '../util/wait.ts';

export const GRACE_PERIOD_SECONDS = 2;
const POLL_INTERVAL_MS = 15;

interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  zombie: boolean;
  /** On Linux, in clock ticks since boot. */
  started?: string;
}

/**
 * Terminates the process group that `pid` leads and the groups that its descendants created, with SIGTERM and then
 * SIGKILL. With `marker`, it also terminates the processes that left the tree and inherited that environment variable.
 */
export async function killProcessTree(pid: number, marker?: string): Promise<void> {
  if (process.platform === 'win32') {
    await readCommandOutput('taskkill', ['/pid', String(pid), '/t', '/f']);
    return;
  }
  const markedPids = marker ? await listMarkedProcesses(marker) : [];
  if (!sendSignal(-pid, 0) && markedPids.length === 0) return;
  const table = await readProcessTable();
  const markedGroups = table.filter((row) => markedPids.includes(row.pid)).map((row) => row.group);
  let groups = [...new Set([pid, ...markedGroups].flatMap((leader) => findDescendantGroups(leader, table)))];
  for (const signalName of ['SIGTERM', 'SIGKILL'] as const) {
    groups = groups.filter((group) => sendSignal(-group, signalName));
    if (groups.length === 0) return;
    await waitUntil(async () => (groups = await filterRunningGroups(groups)).length === 0, {
      intervalMs: POLL_INTERVAL_MS,
      timeoutMs: GRACE_PERIOD_SECONDS * 1000,
    });
  }
}

/** Sends SIGTERM to every descendant of `pid`, but not to `pid` itself. */
export async function terminateDescendants(pid: number): Promise<void> {
  const table = await readProcessTable();
  const tree = new Set([pid]);
  for (const parent of tree) for (const row of table) if (row.parent === parent) tree.add(row.pid);
  for (const descendant of tree) if (descendant !== pid) sendSignal(descendant, 'SIGTERM');
}

/** Returns the processes whose environment has the variable `marker`. */
async function listMarkedProcesses(marker: string): Promise<number[]> {
  if (process.platform !== 'linux') {
    const lines = (await readCommandOutput('ps', ['-AEww', '-o', 'pid=,command='])).split('\n');
    return lines.filter((line) => line.includes(`${marker}=`)).map((line) => Number.parseInt(line));
  }
  return readdirSync('/proc')
    .filter(
      (name) => /^\d+$/.test(name) && ignoreErrors(() => readFileSync(`/proc/${name}/environ`).includes(`${marker}=`)),
    )
    .map(Number);
}

/**
 * Terminates the process group `pid` if this process exits first, even by `kill -9`: a watchdog shell waits on a pipe
 * that the OS then closes. Returns a function that cancels the watchdog. On Windows, Node's job object terminates its
 * children.
 */
export function startGroupWatchdog(pid: number, marker?: string): () => void {
  if (process.platform === 'win32') return () => {};
  const listMarked =
    process.platform === 'linux'
      ? 'grep -ls "$1=" /proc/[0-9]*/environ | cut -d/ -f3'
      : `ps -AEww -o pid=,command= | grep "$1[=]" | awk '{print $1}'`;
  const targets = marker ? `-$0 $(${listMarked})` : '-$0';
  const script = `read line || { kill -s TERM -- ${targets}; sleep ${GRACE_PERIOD_SECONDS}; kill -s KILL -- ${targets}; }`;
  const watchdog = spawn('/bin/sh', ['-c', script, String(pid), marker ?? ''], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without the watchdog, the group is still terminated on every normal exit path.
  watchdog.on('error', () => {});
  watchdog.stdin.on('error', () => {});
  watchdog.unref();
  (watchdog.stdin as Socket).unref();
  return () => watchdog.stdin.end('\n');
}

/**
 * Sends `signalName` to the process or, for a negative `id`, the process group, and returns whether it succeeded.
 * Signal 0 only tests for existence.
 */
export function sendSignal(id: number, signalName: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signalName);
  } catch (error) {
    return signalName === 0 && getErrorCode(error) === 'EPERM';
  }
}

/** Reads the status of `pid` from /proc. Returns null if the process or /proc does not exist. */
export function readLinuxProcessInfo(pid: number): ProcessInfo | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, parent, group, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { pid, parent: Number(parent), group: Number(group), zombie: state === 'Z', started: rest[16] };
  } catch {
    return null;
  }
}

/**
 * Returns the start time of `pid` in the platform's own format. It distinguishes the process from a later one that
 * reuses the PID.
 */
export async function readProcessStartTime(pid: number): Promise<string> {
  if (process.platform === 'linux') return readLinuxProcessInfo(pid)?.started ?? '';
  if (process.platform !== 'win32') return (await readCommandOutput('ps', ['-o', 'lstart=', '-p', String(pid)])).trim();
  return (
    await readCommandOutput('powershell', ['-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.Ticks`])
  ).trim();
}

function findDescendantGroups(leaderPid: number, table: ProcessInfo[]): number[] {
  const members = new Set(table.filter((row) => row.group === leaderPid));
  for (const member of members) for (const row of table) if (row.parent === member.pid) members.add(row);
  return [...new Set([leaderPid, ...[...members].map((row) => row.group)])];
}

/**
 * Returns the `groups` that have a live process. In a container whose init process does not reap children, zombies
 * remain and still accept signals.
 */
async function filterRunningGroups(groups: number[]): Promise<number[]> {
  const existingGroups = groups.filter((group) => sendSignal(-group, 0));
  if (existingGroups.length === 0 || process.platform !== 'linux') return existingGroups;
  const table = await readProcessTable();
  return existingGroups.filter((group) => table.some((row) => row.group === group && !row.zombie));
}

async function readProcessTable(): Promise<ProcessInfo[]> {
  if (process.platform === 'linux') {
    return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && readLinuxProcessInfo(Number(name))) || []);
  }
  const listing = await readCommandOutput('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=', '-o', 'stat=']);
  return [...listing.matchAll(/(\d+) +(\d+) +(\d+) +(\S)/g)].map(([, pid, parent, group, state]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    zombie: state === 'Z',
  }));
}

function readCommandOutput(program: string, args: string[]): Promise<string> {
  // `ps` formats a start time according to the locale and time zone, which may differ between the user's shells.
  const options = { cwd: SAFE_WORKING_DIRECTORY, env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' }, windowsHide: true };
  return new Promise((resolve) => execFile(program, args, options, (_error, stdout) => resolve(stdout)));
}
