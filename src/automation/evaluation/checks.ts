import { createPathPatternMatcher } from '../../util/glob.ts';
import type { CheckResult, EvaluationCase } from '../../contracts/automation.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { type WaybillItem, getItemPath, type Waybill } from '../../contracts/waybill.ts';
import { runSyncWithTimeout } from '../../util/sync-timeout.ts';
import { compilePattern } from './validate.ts';

export function evaluateReplyChecks(expected: EvaluationCase['reply'], reply: string): CheckResult[] {
  if (!expected) return [];
  const normalizeText = (text: string): string => (expected.ignore_case ? text.toLowerCase() : text).normalize();
  const normalizedReply = normalizeText(reply);
  return [
    ...expected.contains.map((text) => ({
      what: `reply contains "${text}"`,
      passed: normalizedReply.includes(normalizeText(text)),
    })),
    ...expected.lacks.map((text) => ({
      what: `reply lacks "${text}"`,
      passed: !normalizedReply.includes(normalizeText(text)),
    })),
    ...expected.matches.map((source) => {
      const what = `reply matches /${source}/`;
      return runSyncWithTimeout<CheckResult>(
        LIMITS.regexTimeoutMs,
        () => ({ what, passed: compilePattern(source, expected.ignore_case).test(reply) }),
        () => ({ what, passed: false, found: 'the pattern backtracks too much, so it was stopped' }),
      );
    }),
  ];
}

export function evaluateWaybillChecks(
  expected: EvaluationCase['waybill'],
  { items, budget, blockers }: Waybill,
): CheckResult[] {
  if (!expected) return [];
  const sentPaths = items.filter((item) => item.status !== 'omitted').flatMap(getItemPaths);
  const checkPresence = (path: string, statusLabel: string, statuses: WaybillItem['status'][]): CheckResult => {
    const item = items.find((candidate) => getItemPaths(candidate).includes(path));
    return createCheck(
      `${path} is ${statusLabel}`,
      item && statuses.includes(item.status) ? undefined : describeItemStatus(item),
    );
  };
  const { max_tokens: maxTokens } = expected;
  return [
    // A run with this context would be refused, regardless of the other checks.
    ...blockers
      .filter(({ code }) => code === 'over_budget')
      .map(({ message }) => createCheck('the context fits', message)),
    ...expected.included.map((path) => checkPresence(path, 'included', ['included'])),
    ...expected.sent.map((path) => checkPresence(path, 'sent', ['included', 'partial'])),
    ...expected.absent.map((pattern) => {
      const found = sentPaths.filter(createPathPatternMatcher(pattern)).slice(0, 5);
      return createCheck(`${pattern} is absent`, found.length > 0 ? `sent: ${found.join(', ')}` : undefined);
    }),
    ...(maxTokens === undefined
      ? []
      : [
          createCheck(
            `at most ${maxTokens} tokens`,
            budget.used_tokens > maxTokens ? `${budget.used_tokens} tokens` : undefined,
          ),
        ]),
  ];
}

/** Creates a check result, which passes if `found` is undefined. */
export function createCheck(what: string, found: string | undefined): CheckResult {
  return { what, passed: found === undefined, found };
}

function getItemPaths(item: WaybillItem): string[] {
  const path = getItemPath(item);
  return path === null ? [] : [path, ...(item.aliases ?? [])];
}

function describeItemStatus(item: WaybillItem | undefined): string {
  if (!item) return 'no file of that name is selected';
  return item.omission ? `omitted (${item.omission.code})` : `only its ${item.view} view is sent`;
}
