// Configured HTTP headers. A value refers to an environment variable as `${NAME}`, so that no secret is in a file.
import type { Env, McpServerSettings } from '../contracts/settings.ts';

type HeaderSettings = Record<string, string> | undefined;

const VARIABLE_REFERENCE = /\$\{([A-Za-z_]\w*)\}/g;
const CREDENTIAL_HEADER = /authorization$|cookie$|(?:api|access|secret)-?key$|token$|secret$/i;

/** Returns the names of the variables that `headers` refer to. Their values are treated as secrets. */
export function getHeaderVariables(headers: HeaderSettings): string[] {
  return Object.values(headers ?? {}).flatMap((value) =>
    [...value.matchAll(VARIABLE_REFERENCE)].map(([, name]) => name!),
  );
}

/** Returns the names of the secret variables that an MCP server receives. */
export function getMcpServerVariables(server: McpServerSettings): string[] {
  if ('command' in server) return server.pass_env;
  return getHeaderVariables(server.headers).concat(server.oauth?.client_secret_env ?? []);
}

/** Returns `headers` with lowercase names and the variables' values. Check `findHeaderProblem` first. */
export function resolveHeaders(headers: HeaderSettings, env: Env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers ?? {}).map(([name, value]) => [
      name.toLowerCase(),
      value.replaceAll(VARIABLE_REFERENCE, (_, variable: string) => env[variable]?.trim() ?? ''),
    ]),
  );
}

/** Returns why `headers` cannot be sent, or null. `owner` names what they belong to, such as `route "local"`. */
export function findHeaderProblem(
  headers: HeaderSettings,
  env: Env,
  owner: string,
): { code: 'no_key' | 'bad_key'; message: string; remedy: string } | null {
  for (const [name, value] of Object.entries(headers ?? {})) {
    const variables = getHeaderVariables({ [name]: value });
    const subject = `The header ${name} of the ${owner}`;
    if (variables.length === 0 && CREDENTIAL_HEADER.test(name)) {
      return {
        code: 'bad_key',
        message: `${subject} contains a credential, and Waybill does not store credentials in files.`,
        remedy: 'Put it in an environment variable, and write ${NAME} for it in the header.',
      };
    }
    for (const variable of variables) {
      const variableValue = env[variable]?.trim();
      if (!variableValue) {
        const remedy = `Set ${variable} in the environment that Waybill starts in.`;
        return { code: 'no_key', message: `${subject} needs ${variable}, which is not set.`, remedy };
      }
      if (/[^ -~]/.test(variableValue)) {
        const message = `${variable} contains a line break or a character outside printable ASCII.`;
        return { code: 'bad_key', message, remedy: `Set ${variable} to the value alone.` };
      }
    }
  }
  return null;
}
