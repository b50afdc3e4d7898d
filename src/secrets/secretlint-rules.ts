import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretSpan } from './findings.ts';

type SecretlintRule = (typeof rules)[number];
type RuleContext = Parameters<SecretlintRule['create']>[0];
type SecretlintSource = Parameters<NonNullable<ReturnType<SecretlintRule['create']>['file']>>[0];

interface RuleReport {
  message: { id: string; values: unknown[] };
  range: [number, number];
}

/**
 * A `secretlint-disable` comment in a cloned file must not hide a credential. The two URL rules know few schemes and
 * report stock passwords, so the scanner has its own.
 */
const EXCLUDED_RULES = ['filter-comments', 'basicauth', 'database-connection-string'];

export const SECRETLINT_RULES = new Map(
  rules
    .map((rule) => [rule.meta.id.replace('@secretlint/secretlint-rule-', ''), rule] as const)
    .filter(([name]) => !EXCLUDED_RULES.includes(name)),
);

/**
 * Runs secretlint's recommended rules on `text`. The rules are called directly because
 * secretlint's runner profiles every call, which costs twenty times as much as the scan and is never freed.
 */
export async function runSecretlintRules(text: string, path?: string): Promise<SecretSpan[]> {
  const spans: SecretSpan[] = [];
  for (const [name, rule] of SECRETLINT_RULES) {
    const context = {
      createTranslator:
        () =>
        (id: string, props: object = {}) => ({ id, values: Object.values(props) }),
      report: (report: RuleReport) => {
        if (isCredential(report)) spans.push({ rule: name, ...locateReportedValue(text, report) });
      },
    };
    const handlers = rule.create(context as unknown as RuleContext, { enableIDScanRule: true });
    // Text without a path could be either file type that the npm rule checks.
    for (const filePath of path === undefined && name === 'npm' ? ['package.json', '.npmrc'] : [path ?? '']) {
      // Only `.json` is passed as `ext`: given `.p12`, a rule would read the file from disk itself.
      await handlers.file?.({
        content: text,
        filePath,
        ext: filePath.endsWith('.json') ? '.json' : '',
      } as SecretlintSource);
    }
  }
  return spans;
}

/** Returns false for the AWS ids that are not part of a credential, which is all except access key ids. */
function isCredential({ message }: RuleReport): boolean {
  if (message.id === 'AWSAccessKeyID') return /^A[KS]IA/.test(String(message.values[0]));
  return message.id !== 'AWSAccountID';
}

/**
 * Returns the exact offsets of the reported value. Some rules report a range that starts at the variable name and ends
 * early.
 */
function locateReportedValue(
  text: string,
  { message, range: [start, end] }: RuleReport,
): { start: number; end: number } {
  const value = message.values.find((candidate) => typeof candidate === 'string' && candidate.length === end - start);
  const offset = typeof value === 'string' ? text.slice(start, end + 1024).indexOf(value) : -1;
  return offset === -1 ? { start, end } : { start: start + offset, end: end + offset };
}
