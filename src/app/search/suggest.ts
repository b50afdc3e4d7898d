import { createUsageError } from '../../contracts/errors.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { UpdateOptions } from '../../search/index/update-files.ts';
import { type InteractiveSuggestions, rankInteractively } from '../../search/interactive.ts';
import type { RankOptions } from '../../search/ranking/rank.ts';
import { rankWorkspaceFiles, type Suggestions } from '../../search/suggest.ts';
import type { App } from '../app.ts';
import { stopIndexingOnClose } from './indexing.ts';

/** Updates the index and ranks the files for `query`. `scope` must have just been loaded. Throws if `query` is empty. */
export function suggestFiles(
  app: App,
  scope: WorkspaceContext,
  query: string,
  options: RankOptions & UpdateOptions,
): Promise<Suggestions> {
  if (query.trim() === '') {
    throw createUsageError(
      'empty_prompt',
      'The query is empty.',
      'Describe the task, or paste an issue or an error message.',
    );
  }
  stopIndexingOnClose(app);
  return rankWorkspaceFiles(scope, query, { ...options, isScopeNew: true });
}

/** Ranks the files for a draft that is being typed. It never waits for a large index update. */
export function suggestWhileTyping(
  app: App,
  scope: WorkspaceContext,
  query: string,
  options: RankOptions,
): Promise<InteractiveSuggestions> {
  stopIndexingOnClose(app);
  return rankInteractively(scope, query, options);
}
