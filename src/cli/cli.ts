import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import { type App } from '../app/app.ts';
import { openApp } from '../app/open-app.ts';
import { resolveProjectLocation, type ProjectLocation } from '../app/project/location.ts';
import { getHomePaths, type HomePaths } from '../config/home.ts';
import type { Env } from '../contracts/settings.ts';
import { printLines, printJson } from './output.ts';

/** The state of one CLI invocation. The store is opened only for a command that uses it. */
export class Cli {
  readonly env: Env;
  readonly home: HomePaths;
  readonly json: boolean;
  /** The working directory, or the value of `-C`. */
  directory: string = '.';
  exitCode: number = 0;
  /** What `--json` prints beside `error` if the command throws. */
  failureFields: object = {};
  #app: App | undefined;
  #location: ProjectLocation | undefined;

  constructor(env: Env, json: boolean) {
    this.env = env;
    this.home = getHomePaths(env);
    this.json = json;
  }

  get app(): App {
    return this.open({ resident: false });
  }

  get location(): ProjectLocation {
    return (this.#location ??= resolveProjectLocation(this.app, resolve(this.directory)));
  }

  /** Whether standard input and standard error are terminals, so that the user can be prompted. */
  get isInteractive(): boolean {
    return isatty(0) && isatty(2);
  }

  /**
   * Opens the app once. The chat and the workbench call this before reading `app`, to open it with `resident: true`.
   */
  open(options: { resident: boolean }): App {
    return (this.#app ??= openApp({ env: this.env, ...options }));
  }

  /** Resolves a path argument that is not a selector, such as an output file, against `directory`. */
  resolvePath(rawPath: string): string {
    return resolve(this.directory, rawPath);
  }

  /** Prints a command's result: the data with `--json`, and otherwise the lines. */
  printResult(data: unknown, lines: string[] | (() => string[])): void {
    if (this.json) printJson(data);
    else printLines(typeof lines === 'function' ? lines() : lines);
  }

  async close(): Promise<void> {
    await this.#app?.close();
  }
}
