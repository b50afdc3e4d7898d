import type { ProjectSettings } from '../contracts/settings.ts';
import type { Omission } from '../contracts/waybill.ts';
import { createPathPatternMatcher } from '../util/glob.ts';

const ENV_FILE = /(?:^|\/)[.#]*\.(?:envrc|env|dev\.vars)(?:[ .\-_~][^/]*)?$|\.env$/i;
const ENV_TEMPLATE = /[./\-_](?:example|sample|template|dist)(?:\.env)?$|^(?:example|sample|template)\.env$|\.d\.ts$/i;
const KEY_FILE =
  /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)$|(?:^|\/)[.#]*(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[._]netrc|\.pgpass|\.pypirc|\.git-credentials|\.aws\/credentials)$/i;
/** The suffixes that editors, file managers and users add to the name of a copy. */
const COPY_SUFFIX = /(?:[~#]|[ .\-_](?:bak|backup|old|orig|save|sw[m-p]|tmp|copy|\d+|\(\d+\))){1,4}$/i;
const GIT_DIRECTORY = /(?:^|\/)\.git(?:\/|$)/i;

/**
 * Returns a function that gives the omission for a withheld path, or null, based on the name alone. Callers must check
 * both the raw path and the real path. Matching ignores case, because on macOS and Windows `.ENV` opens `.env`.
 */
export function createDenyListChecker(settings: ProjectSettings): (path: string) => Omission | null {
  const globs = settings.context.never_send.map((pattern) => ({
    pattern,
    matches: createPathPatternMatcher(pattern, { ignoreCase: true }),
  }));
  return (path) => {
    if (isEnvFile(path)) {
      return createNeverSendOmission(
        `${path} is an environment file`,
        'Put the names without their values in .env.example.',
      );
    }
    if (KEY_FILE.test(path.replace(COPY_SUFFIX, '')))
      return createNeverSendOmission(`${path} is a key file`, 'If it contains no key, copy it under another name.');
    if (GIT_DIRECTORY.test(path))
      return createNeverSendOmission(`${path} is internal to git`, 'Use a git command to inspect it.');
    const glob = globs.find(({ matches }) => matches(path));
    if (!glob) return null;
    return createNeverSendOmission(
      `${path} matches "${glob.pattern}" in never_send`,
      'Change never_send in .waybill/project.toml.',
    );
  };
}

/** Returns whether `path` names an environment file or a copy of one, and not a template. */
export function isEnvFile(path: string): boolean {
  if (!/\.(?:env|dev\.vars)/i.test(path)) return false;
  const original = path.replace(COPY_SUFFIX, '');
  return ENV_FILE.test(original) && !ENV_TEMPLATE.test(original);
}

function createNeverSendOmission(cause: string, remedy: string): Omission {
  return { code: 'never_send', message: `${cause}, so it is never sent.`, remedy };
}
