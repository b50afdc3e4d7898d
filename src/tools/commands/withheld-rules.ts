import type { ProjectSettings } from '../../contracts/settings.ts';
import { DEPENDENCY_DIRECTORY_PATTERN, type WithheldRules } from '../../process/sandbox/policy.ts';
import { createDenyListChecker, isEnvFile } from '../../secrets/deny-list.ts';
import { createPathPatternMatcher } from '../../util/glob.ts';
import { VERSION } from '../../util/installation.ts';

/** Adapts the deny list for the sandbox. Inside installed packages, only `never_send` applies. */
export function createWithheldRules(settings: ProjectSettings): WithheldRules {
  const patterns = settings.context.never_send;
  const matchers = patterns.map((pattern) => createPathPatternMatcher(pattern, { ignoreCase: true }));
  const isWithheldByName = createDenyListChecker({ ...settings, context: { ...settings.context, never_send: [] } });
  return {
    key: JSON.stringify([VERSION, patterns]),
    scansDependencies: patterns.some((pattern) => DEPENDENCY_DIRECTORY_PATTERN.test(pattern)),
    classifyPath(path) {
      if (matchers.some((matches) => matches(path))) return 'secret';
      if (!isWithheldByName(path) || DEPENDENCY_DIRECTORY_PATTERN.test(path)) return null;
      return isEnvFile(path) ? 'env' : 'secret';
    },
  };
}
