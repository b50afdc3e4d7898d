// Applies the project settings and the user's allowed findings to the content of one file.
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { ProjectSettings } from '../../contracts/settings.ts';
import { UPLOAD_PREFIX, type Omission, type WaybillItem } from '../../contracts/waybill.ts';
import { createPathPatternMatcher } from '../../util/glob.ts';
import { combineFindings, type SecretFinding } from '../../secrets/findings.ts';
import { getWorkspaceRedactor } from '../../secrets/redactor.ts';

/** Returns a function that looks up the charset declared for a path in `[encodings]`. The last matching entry wins. */
export function createCharsetLookup(settings: ProjectSettings): (path: string) => string | undefined {
  const entries = Object.entries(settings.encodings).map(
    ([glob, charset]) => [createPathPatternMatcher(glob), charset] as const,
  );
  return (path) => entries.findLast(([matches]) => matches(path))?.[1];
}

/** Returns the scanner's `findings` for a file, and one for each known secret value in its text `utf8`. */
export function addKnownValueFindings(
  scope: WorkspaceContext,
  utf8: Uint8Array,
  findings: SecretFinding[] = [],
): SecretFinding[] {
  const knownValues = getWorkspaceRedactor(scope).findKnownValues(utf8);
  return knownValues.length === 0 ? findings : combineFindings(findings, knownValues);
}

/** The cached results of screening a file. */
export interface ScreeningResult {
  findings?: SecretFinding[];
  /** The fingerprint of a set of known values, none of which the file contains. */
  freeOf?: string;
}

/** Records in `result` that `bytes` contain no known value, if they do not and `charset` is UTF-8. */
export function recordKnownValueScan(
  scope: WorkspaceContext,
  bytes: Uint8Array,
  charset: string | null | undefined,
  result: ScreeningResult,
): void {
  const redactor = getWorkspaceRedactor(scope);
  if (charset === 'utf-8' && redactor.findKnownValues(bytes).length === 0) result.freeOf = redactor.fingerprint;
}

/** Like `addKnownValueFindings`, but skips the search if `result` shows that it was made for the same values. */
export function getCachedFindings(
  scope: WorkspaceContext,
  utf8: Uint8Array,
  { findings = [], freeOf }: ScreeningResult,
): SecretFinding[] {
  return freeOf === getWorkspaceRedactor(scope).fingerprint ? findings : addKnownValueFindings(scope, utf8, findings);
}

export function getAllowedDigests({ allowed }: WorkspaceContext, path: string): Set<string> {
  return new Set(Object.hasOwn(allowed, path) ? allowed[path] : []);
}

/** Records in `item` that it is sent with `findings`, all of which the user has allowed. */
export function markAllowedFindings(item: WaybillItem, path: string, findings: SecretFinding[]): void {
  item.allowed_findings = findings.map(({ rule, line }) => ({ rule, line }));
  const remark = `You allowed its credentials (${formatFindings(findings)}). To revoke that, run: waybill allow --revoke ${path}`;
  item.remark = [item.remark, remark].filter(Boolean).join(' ');
}

/** Returns the omission for a file with `findings`, or null if the user has allowed all of them for `path`. */
export function findSecretOmission(scope: WorkspaceContext, path: string, findings: SecretFinding[]): Omission | null {
  if (findings.length === 0) return null;
  const allowedDigests = getAllowedDigests(scope, path);
  const blocking = findings.filter(({ digest }) => !allowedDigests.has(digest));
  if (blocking.length === 0) return null;
  return {
    code: 'secret',
    message: `${path} appears to contain a credential (${formatFindings(blocking)}).`,
    remedy: path.startsWith(UPLOAD_PREFIX)
      ? 'Attach a copy without it.'
      : `Remove it, or if it is safe to send, run: waybill allow ${path}`,
  };
}

function formatFindings(findings: SecretFinding[]): string {
  const locations = findings.slice(0, 3).map(({ rule, line }) => `${rule} on line ${line}`);
  if (findings.length > 3) locations.push(`${findings.length - 3} more`);
  return locations.join(', ');
}
