// The OAuth credentials of HTTP servers, in one private file for each server URL. Backups do not include them.
import { hash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { OAuthClientProvider, OAuthDiscoveryState } from '@modelcontextprotocol/client';
import { getMcpCredentialsDirectory } from '../../secrets/mcp-tokens.ts';
import { writeAtomic } from '../../util/atomic-write.ts';
import { ignoreErrors } from '../../util/ignore-errors.ts';

export interface OAuthCredentials {
  /** The client registration. A configured client secret is never stored. */
  client?: Parameters<NonNullable<OAuthClientProvider['saveClientInformation']>>[0];
  tokens?: Parameters<OAuthClientProvider['saveTokens']>[0];
  /** The authorization server that issued the tokens. */
  discovery?: OAuthDiscoveryState;
}

/** The key is the URL and not the server's name, so a project's server cannot get the tokens of another address. */
export function getCredentialsPath(homeDirectory: string, url: string): string {
  return join(getMcpCredentialsDirectory(homeDirectory), `${hash('sha256', url).slice(0, 32)}.json`);
}

/** Returns no credentials if the file is missing or corrupt, in which case the user signs in again. */
export function readCredentials(path: string): OAuthCredentials {
  return ignoreErrors(() => JSON.parse(readFileSync(path, 'utf8')) as OAuthCredentials) ?? {};
}

export function writeCredentials(path: string, credentials: OAuthCredentials): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomic(path, JSON.stringify(credentials), { mode: 0o600 });
}
