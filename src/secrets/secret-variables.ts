// Decides which variables, of an environment file or of the process, have a secret value.
import type { Env } from '../contracts/settings.ts';
import { isSecretVariable } from '../process/spawn.ts';
import { isPlaceholderPassword } from './placeholders.ts';
import { findUrlPasswordSpans } from './scanner.ts';

/** Each pattern is tested against a name in upper snake case. */
const SECRET_WORD =
  /(?:KEYS?|SECRETS?|TOKENS?|PASS(?:WORDS?|WD|PHRASE|CODE)?|[^_]_PWD?|CREDENTIALS?|CREDS|SALT|PEPPER|AUTH(?:ORIZATION)?|BEARER|COOKIE|JWT|DSN|(?:^|_)PAT|PRIVATE)\d*(?:_|$)/;
const PUBLIC_NAME =
  /PUBLIC|PUBLISHABLE|^GIT_CONFIG_|_(?:ID|NAME|USER|USERNAME|EMAIL|DIR|PATH|FILE|SOCK|HOST|DOMAIN|ISSUER|AUDIENCE|TYPE|MODE|METHOD|PROVIDER|DRIVER|BACKEND|ALGORITHM|PREFIX|SCOPES?|TTL|LENGTH|LIMIT|EXPIRY|LIFETIME|MODEL|REGION|BUCKET|VERSION|SHA|COMMIT)$/;

const PLAIN_URL = /^[a-z][\w+.-]*:\/\/[^@?]*$/i;
const FILE_PATH =
  /^(?:~|\.{1,2}|[A-Z]:)?(?:[\\/]?[a-z_.][a-z\d_. -]*)?(?:[\\/](?:Users|[a-z_.][a-z\d_. -]*))+[\\/]?$|^[\w./-]+\.(?:json|pem|key|p12)$/;
/** Matches values such as `postgres` and `development`. A longer word is more likely a passphrase. */
const PLAIN_WORD = /^[a-z]{0,11}$/;
const RANDOM_TOKEN = /(?=[a-z]{0,64}\d)(?=\d{0,64}[a-z])[a-z\d]{20}/i;

export function hasSecretName(name: string): boolean {
  const normalized = name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, '_').toUpperCase();
  return SECRET_WORD.test(normalized) && !PUBLIC_NAME.test(normalized);
}

/** Returns whether `value` is a file path, or a URL without a password or a token. */
export function isLocation(value: string): boolean {
  return (PLAIN_URL.test(value) || FILE_PATH.test(value)) && !RANDOM_TOKEN.test(value);
}

export function isPlainWord(value: string): boolean {
  return PLAIN_WORD.test(value);
}

/** Returns whether `value` appears to be a generated token, although `name` does not indicate a secret. */
export function isUnnamedToken(name: string, value: string): boolean {
  return RANDOM_TOKEN.test(value) && !PUBLIC_NAME.test(name.toUpperCase()) && /^[\w+/=-]+$|hook/i.test(value);
}

/** Returns the parts of `value` that are secret wherever they occur: all of it, a bearer token or a URL's password. */
export function extractSecretValues(value: string, isSecret: boolean): string[] {
  const isUrl = value.includes('://');
  return [
    ...findUrlPasswordSpans(value).map(({ start, end }) => value.slice(start, end)),
    ...(isSecret && !isLocation(value) && (!isUrl || RANDOM_TOKEN.test(value))
      ? [value, value.replace(/^(?:Authorization: *)?(?:Bearer|Basic|Token) +/i, '')]
      : []),
  ].filter((secret) => !isPlainWord(secret) && !isPlaceholderPassword(secret));
}

/** Returns the secret values in `env`: those of provider keys, of `secretNames` and of variables with a secret name. */
export function getInheritedSecrets(env: Env, secretNames: string[]): string[] {
  return Object.entries(env).flatMap(([name, value = '']) =>
    extractSecretValues(value, isSecretVariable(name, secretNames) || hasSecretName(name)),
  );
}
