import type { ChildProcess } from 'node:child_process';

/** Waits until `pattern` matches the stderr of `server`, and returns its first capture group. */
export function waitForStderrMatch(server: ChildProcess, pattern: RegExp): Promise<string> {
  let log = '';
  return new Promise((resolve, reject) => {
    server
      .on('error', reject)
      .on('exit', () => reject(new Error(`The server exited before its stderr matched ${pattern}:\n${log}`)));
    server.stderr!.on('data', (text) => {
      const capture = pattern.exec((log += text))?.[1];
      if (capture) resolve(capture);
    });
  });
}
