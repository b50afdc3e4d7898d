import { isAtOrUnder } from './paths.ts';
import type { PathRule } from './policy.ts';

/** Returns the rule that decides the access to `path`. */
export function findCoveringRule(rules: PathRule[], path: string): PathRule | undefined {
  let covering: PathRule | undefined;
  for (const rule of rules)
    if (rule.path.length >= (covering?.path.length ?? 0) && isAtOrUnder(path, rule.path)) covering = rule;
  return covering;
}

/** Whether the host's own content is visible at `path`. */
export function isPathVisible(rules: PathRule[], path: string): boolean {
  const rule = findCoveringRule(rules, path);
  return !rule || ((rule.type === 'read' || rule.type === 'write') && !rule.source);
}

/** Keeps the last rule for each path, and orders the rules so that a directory precedes its content. */
export function normalizeRules(rules: PathRule[]): PathRule[] {
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].toSorted(
    (a, b) => a.path.length - b.path.length,
  );
}
