import type { Env } from '../contracts/settings.ts';

/**
 * Variables that a parent git process sets for its hooks and aliases. Each would redirect our commands to its
 * repository, or change how paths are interpreted.
 */
const INHERITED_GIT_ENV_PATTERN =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|REPLACE_REF_BASE|CONFIG_PARAMETERS|\w+_PATHSPECS)$/;

export function omitInheritedGitEnv(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !INHERITED_GIT_ENV_PATTERN.test(name)));
}
