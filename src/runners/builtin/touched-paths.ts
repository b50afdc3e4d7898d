import { posix, resolve } from 'node:path';
import type { ToolCall } from '../../contracts/messages.ts';
import type { RunHost } from '../../contracts/runner.ts';
import { parseCallPath } from '../../conversation/request/redaction.ts';
import { getProjectRelativePath } from '../../workspace/fs/paths.ts';

const FILE_TOOLS = new Set(['read', 'edit', 'write']);

/** Returns a function that delivers the rules for the files that one step's calls name, once for each directory. */
export function createRuleDeliverer(host: RunHost): (calls: ToolCall[]) => Promise<void> {
  const { root } = host.scope.workspace;
  // The rules of the root are part of every selection.
  const visitedDirectories = new Set(['.']);
  return async (calls) => {
    for (const call of calls.filter(({ name }) => FILE_TOOLS.has(name))) {
      const path = getProjectRelativePath(root, resolve(root, parseCallPath(call)));
      if (!path || visitedDirectories.has(posix.dirname(path))) continue;
      visitedDirectories.add(posix.dirname(path));
      await host.deliverRules(path);
    }
  };
}
