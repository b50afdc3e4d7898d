// Runs before every test file, so that no test or child process sees the developer's API keys, home directory or git
// settings.
import { mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll } from 'vitest';

const PRESERVED_ENV_PATTERN =
  /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|TMPDIR|TEMP|TMP|LANG|LC_ALL|CI|NODE_ENV|VITEST.*|WAYBILL_TEST_.*)$/i;

// Only installers need the real environment, for its registry, proxy and certificate settings.
globalThis.installerEnv ??= { ...process.env, HOME: homedir() };

const home = mkdtempSync(join(tmpdir(), 'waybill-home-'));
for (const name of Object.keys(process.env)) if (!PRESERVED_ENV_PATTERN.test(name)) delete process.env[name];
Object.assign(process.env, {
  HOME: home,
  USERPROFILE: home,
  // Results must not depend on whether this machine has a sandbox. The peer tests of the sandbox turn it on.
  WAYBILL_SANDBOX: 'off',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
});
afterAll(() => rmSync(home, { recursive: true, force: true }));

fc.configureGlobal({ seed: Number(process.env.WAYBILL_TEST_SEED ?? 20_270_102) });
