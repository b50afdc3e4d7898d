// Whole-process timing. Programs are interleaved, so that a temporary slowdown of the machine affects all of them
// equally.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getDistPath } from '../src/util/installation.ts';

export interface Program {
  command: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Runs before each measurement, and is not timed. */
  before?(): void;
}

export interface Sample {
  seconds: number;
  /** User and system time, with a resolution of 10 ms. */
  cpuSeconds: number;
  peakMiB: number;
}

/** A temporary directory that is removed when the benchmark ends. It is also `HOME` for every measured program. */
export const TEMP_DIRECTORY = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
process.on('exit', () => rmSync(TEMP_DIRECTORY, { recursive: true, force: true }));

const GNU_TIME = process.platform === 'darwin' ? 'gtime' : 'time';

export function buildWaybillCommand(...args: string[]): string[] {
  return [process.execPath, getDistPath('waybill.js'), ...args];
}

/** Returns the samples of each program, one for each round. */
export function measureInterleaved(programs: Program[], rounds: number): Sample[][] {
  const samples = programs.map((): Sample[] => []);
  for (let round = 0; round < rounds; round++) {
    programs.forEach((program, index) => samples[index]!.push(measureProgram(program)));
  }
  return samples;
}

/**
 * Measures one execution, and throws if it fails. It gets a minimal environment: `NODE_EXTRA_CA_CERTS` alone adds 50 ms
 * to startup.
 */
export function measureProgram({ command, cwd, env, before }: Program): Sample {
  before?.();
  const reportPath = join(TEMP_DIRECTORY, 'time.txt');
  const start = performance.now();
  const { error, status, stderr } = spawnSync(GNU_TIME, ['-f', '%U %S %M', '-o', reportPath, ...command], {
    cwd,
    env: { PATH: process.env.PATH, HOME: TEMP_DIRECTORY, TMPDIR: TEMP_DIRECTORY, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const seconds = (performance.now() - start) / 1000;
  if (error) throw new Error(`The benchmarks need GNU time on PATH as "${GNU_TIME}".`, { cause: error });
  if (status !== 0) throw new Error(`${command.join(' ')} exited with ${status}:\n${stderr}`);
  const [user = 0, system = 0, peakKiB = 0] = readFileSync(reportPath, 'utf8').split(' ').map(Number);
  return { seconds, cpuSeconds: user + system, peakMiB: peakKiB / 1024 };
}

export function computeMedian(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Returns the median of the per-round ratios of `numerators` to `denominators`. */
export function computeMedianRatio(
  numerators: Sample[],
  denominators: Sample[],
  field: keyof Sample = 'seconds',
): number {
  return computeMedian(numerators.map((sample, round) => sample[field] / denominators[round]![field]));
}

/** Formats the median wall time, CPU time and peak memory. */
export function formatSamples(samples: Sample[]): string {
  const getMedian = (field: keyof Sample): number => computeMedian(samples.map((sample) => sample[field]));
  return `${getMedian('seconds').toFixed(3)} / ${getMedian('cpuSeconds').toFixed(2)} / ${Math.round(getMedian('peakMiB'))}`;
}

/** Prints the header of a Markdown table, and returns a function that prints one row. */
export function printTableHeader(...headings: string[]): (...cells: string[]) => void {
  const printRow = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);
  printRow(...headings);
  printRow(...headings.map(() => '---'));
  return printRow;
}

/** Returns the duration of `operation` in milliseconds. */
export async function measureDuration(operation: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await operation();
  return performance.now() - start;
}

/** Milliseconds by the name of each step. */
export type Times = Record<string, number[]>;
