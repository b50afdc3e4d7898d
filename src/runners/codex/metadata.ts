import type { Env } from '../../contracts/settings.ts';
import type { Blocker } from '../../contracts/waybill.ts';

const TESTED_VERSION = '0.182.0';
const MIN_VERSION = '0.177';

export const CODEX = {
  label: 'Codex',
  testedVersion: TESTED_VERSION,
  install: `Install it with: npm install -g @openai/codex@${TESTED_VERSION}`,
  login: 'Sign in with: codex login',
} as const;

/** Returns how to sign in. `codex app-server` does not read an API key from the environment. */
export function getLoginRemedy(env: Env): string {
  const variable = ['CODEX_API_KEY', 'OPENAI_API_KEY'].find((name) => env[name]?.trim());
  if (!variable) return CODEX.login;
  return `Codex does not sign in from ${variable} by itself. Give it the key once with: printenv ${variable} | codex login --with-api-key`;
}

/**
 * Returns the blockers for a Codex `version`. The protocol reports no capabilities, so the version is checked instead.
 * Older versions may truncate files.
 */
export function getVersionBlockers(version: string | null): Blocker[] {
  const remedy = CODEX.install;
  if (!version) return [{ code: 'unknown_capability', message: 'Codex did not report its version.', remedy }];
  if (version.localeCompare(MIN_VERSION, 'en', { numeric: true }) >= 0) return [];
  return [
    {
      code: 'stale_capability',
      message: `Codex ${version} is too old: Waybill needs ${MIN_VERSION} or later.`,
      remedy,
    },
  ];
}
