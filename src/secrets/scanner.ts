// Finds credentials by their format. known-values.ts finds those that have none.
import { createFindings, findPatternSpans, maskSpans, type SecretFinding, type SecretSpan } from './findings.ts';
import { CONTEXTUAL_FORMATS, PREFIXED_FORMATS } from './formats.ts';
import { isHarmlessJwt, isPlaceholderPassword, isPlaceholderToken } from './placeholders.ts';
import { extractTokenCandidates } from './token-candidates.ts';

export type { SecretFinding };

/**
 * Matches text that every credential of a secretlint rule must contain. Few files match, so most commands never load
 * secretlint. The tests have one credential for each pattern of each rule.
 */
const SECRETLINT_PRE_FILTER = new RegExp(
  [
    '(?:SECRET|[Ss]ecret)_?(?:ACCESS|[Aa]ccess)|A[KS]IA[A-Z0-9]{16}',
    'T3BlbkFJ|_authToken=|sk-ant-api|glpat-|:x-oauth-basic@|[Hh][Oo][Oo][Kk][Ss]\\.[Ss]',
    '(?:xox[bpaor]|xapp)-|(?:SG|hv[sbr])\\.\\w|hv[sbr]\\.-|dapi[A-Fa-f0-9]{32}',
    '[sr]k_(?:live|test)_[A-Za-z0-9]{24}|cf(?:k|ut|at)_[A-Za-z0-9]{48}|tskey-[a-z]',
    '(?:npm|gsk|hf|ntn|shp(?:pa|ca|at|ss)|gh[pousr]|glc|glsa|ops|vc[piark]|figd|lin_api|_pat)_[\\w+/=-]{20}',
  ].join('|'),
);
/** A private key's header can be far from its first long token. The search is fastest from a rare letter. */
const PRIVATE_KEY_MARKER = 'VATE KEY';

const createPrefixedPattern = (source: string): RegExp =>
  new RegExp(`(?:(?<![\\w-])|(?<=\\\\[nrt]))(?:${source})(?![\\w-])`, 'dg');
const ANY_PREFIXED_FORMAT = createPrefixedPattern(Object.values(PREFIXED_FORMATS).join('|'));

/** The user name and password of a URL with any scheme. */
const URL_USER_INFO = /:\/\/([^\s:/?#"'`<>\\]{0,256}):(?!\d+,)([^\s/?#"`\\]{1,256})@[\w[$%{]/dg;

/** Finds the credentials in `text`. Pass `path` for a file, since some rules apply only to specific file names. */
export async function findSecrets(text: string, path?: string): Promise<SecretFinding[]> {
  return createFindings(text, await findCredentialSpans(text, path));
}

/** Masks credentials by format only. Text for a model or for evidence goes through a `Redactor`, which knows values too. */
export async function maskSecrets(text: string): Promise<string> {
  return maskSpans(text, await findCredentialSpans(text));
}

/** Returns the spans of the credentials in `text`, which may overlap. Placeholders are not credentials. */
export async function findCredentialSpans(text: string, path?: string): Promise<SecretSpan[]> {
  const candidates = extractTokenCandidates(text);
  const needsSecretlint = SECRETLINT_PRE_FILTER.test(candidates) || text.includes(PRIVATE_KEY_MARKER);
  const tokens = [
    ...(needsSecretlint ? await (await import('./secretlint-rules.ts')).runSecretlintRules(text, path) : []),
    ...(candidates === '' ? [] : findFormatSpans(text, candidates)),
  ].filter(({ rule, start, end }) => {
    const token = text.slice(start, end);
    return rule === 'jwt' ? !isHarmlessJwt(token) : token.includes('PRIVATE KEY') || !isPlaceholderToken(token);
  });
  return [...tokens, ...findUrlPasswordSpans(text)];
}

/** Returns the spans of the passwords in URLs, except for stock passwords and those that repeat the user name. */
export function findUrlPasswordSpans(text: string): SecretSpan[] {
  if (!text.includes('://')) return [];
  return [...text.matchAll(URL_USER_INFO)]
    .filter(([, user, password]) => !isPlaceholderPassword(password!.replace(user!, user ? 'user' : '')))
    .map(({ indices }) => ({ rule: 'url-password', start: indices![2]![0], end: indices![2]![1] }));
}

/** Searches the whole `text` only for the formats that occur in `candidates`. */
function findFormatSpans(text: string, candidates: string): SecretSpan[] {
  const prefixedFormats = candidates.search(ANY_PREFIXED_FORMAT) === -1 ? [] : Object.entries(PREFIXED_FORMATS);
  return [
    ...prefixedFormats.map(([rule, source]) => [rule, createPrefixedPattern(source)] as const),
    ...Object.entries(CONTEXTUAL_FORMATS),
  ].flatMap(([rule, pattern]) => (candidates.search(pattern) === -1 ? [] : findPatternSpans(text, rule, pattern)));
}
