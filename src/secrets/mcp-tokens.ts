import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreErrors } from '../util/ignore-errors.ts';

export function getMcpCredentialsDirectory(homeDirectory: string): string {
  return join(homeDirectory, 'mcp-credentials');
}

/** Returns the OAuth tokens and client secrets of all MCP servers. A corrupt file is skipped. */
export function readMcpTokens(homeDirectory: string): string[] {
  const directory = getMcpCredentialsDirectory(homeDirectory);
  return (ignoreErrors(() => readdirSync(directory)) ?? []).flatMap((name) => {
    const { tokens, client } = ignoreErrors(() => JSON.parse(readFileSync(join(directory, name), 'utf8'))) ?? {};
    return [tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret].filter(
      (value) => typeof value === 'string',
    );
  });
}
