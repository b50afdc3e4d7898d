import * as v from 'valibot';
import { createOperationError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ToolResult } from '../../contracts/messages.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import {
  createSuccessResult,
  defineTool,
  positiveInteger,
  problemToError,
  type Tool,
  withDescription,
} from '../tool.ts';

const DEFAULT_LIMIT = 8;

/** Shared with the MCP server. */
export const SUGGEST_TOOL_DEFINITION = {
  name: 'suggest',
  description:
    'Rank the files that matter for a task, question, name or error message, with their matching declarations and lines. ' +
    'Use it first when you do not know where to look.',
  input: {
    query: v.string(),
    path: v.optional(withDescription(v.string(), 'Only in this directory')),
    limit: v.optional(withDescription(positiveInteger, `Default: ${DEFAULT_LIMIT}`)),
  },
};

export const suggestTool: Tool = defineTool({
  ...SUGGEST_TOOL_DEFINITION,
  needs: 'none',
  run: (input, { host }) => runSuggestTool(host.scope, input, host.signal),
});

export async function runSuggestTool(
  scope: WorkspaceContext,
  { query, path, limit = DEFAULT_LIMIT }: { query: string; path?: string; limit?: number },
  signal: AbortSignal,
): Promise<ToolResult> {
  if (query.trim() === '') throw createOperationError('bad_arguments', 'query is empty.');
  const directory = resolveConfinedPath(scope.workspace, path || '.');
  if (!directory.ok) throw problemToError(directory.omission);
  const [{ rankWorkspaceFiles }, { formatSuggestions }] = await Promise.all([
    import('../../search/suggest.ts'),
    import('../../search/format.ts'),
  ]);
  const { files } = await rankWorkspaceFiles(scope, query, {
    limit: Math.min(limit, LIMITS.suggestedFiles),
    directory: directory.path,
    signal,
  });
  return createSuccessResult(formatSuggestions(files).join('\n'));
}
