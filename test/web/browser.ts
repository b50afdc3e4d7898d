// Finds or installs a Chromium. It needs no test runner, so the benchmarks use it too.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { findExecutable } from '../../src/process/spawn.ts';
import { installerEnv } from '../peers/install.ts';

const EXECUTABLE_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'msedge'];
const EXECUTABLE_PATHS = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];
const DOWNLOAD_DIRECTORY = fileURLToPath(new URL('../../node_modules/.cache/browsers', import.meta.url));
/** These flags disable the browser's background network requests. */
const LAUNCH_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: findBrowser() ?? installBrowser(), args: LAUNCH_FLAGS });
}

function findBrowser(): string | undefined {
  const onPath = EXECUTABLE_NAMES.flatMap((name) => findExecutable(name, process.env) ?? []);
  return installerEnv.CHROME_PATH || [...onPath, ...EXECUTABLE_PATHS].find(existsSync);
}

function findDownloadedBrowser(): string | undefined {
  const files = existsSync(DOWNLOAD_DIRECTORY)
    ? readdirSync(DOWNLOAD_DIRECTORY, { recursive: true, encoding: 'utf8' })
    : [];
  const program = files.find((file) =>
    /[/\\](?:chrome(?:\.exe)?|MacOS\/(?:Chromium|Google Chrome for Testing))$/.test(file),
  );
  return program && join(DOWNLOAD_DIRECTORY, program);
}

/** Installs Debian's Chromium if running as root on Debian, otherwise Playwright's build, and returns its path. */
function installBrowser(): string {
  const runInstaller = (program: string, ...args: string[]): unknown =>
    execFileSync(program, args, {
      env: { ...installerEnv, PLAYWRIGHT_BROWSERS_PATH: DOWNLOAD_DIRECTORY },
      stdio: ['ignore', 2, 2],
    });
  if (process.getuid?.() === 0 && existsSync('/etc/debian_version')) {
    // Test files run concurrently, and only one may install at a time.
    runInstaller(
      'flock',
      '/var/lock/waybill-chromium',
      'sh',
      '-c',
      'command -v chromium || (apt-get update -qq && apt-get install -y -qq chromium)',
    );
  } else {
    // Playwright waits for a concurrent installer, and does nothing if the download is complete.
    const playwright = dirname(createRequire(import.meta.url).resolve('playwright-core/package.json'));
    runInstaller(process.execPath, join(playwright, 'cli.js'), 'install', '--no-shell', 'chromium');
  }
  const executablePath = findBrowser() ?? findDownloadedBrowser();
  if (!executablePath) throw new Error('No Chromium was found or could be installed. Set CHROME_PATH to one.');
  return executablePath;
}
