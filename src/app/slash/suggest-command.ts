import { createUsageError } from '../../contracts/errors.ts';
import { formatSuggestions } from '../../search/format.ts';
import { getSelectionLocations } from '../context/pins/pins.ts';
import { loadWorkspaceContext } from '../project/location.ts';
import { saveSuggestedPins } from '../search/save-suggestions.ts';
import { suggestFiles } from '../search/suggest.ts';
import { DEFAULT_PIN_COUNT, selectBestFiles } from '../search/suggested-pins.ts';
import type { SlashHandler } from './session.ts';

/** Pins the best files for the given text, or for the thread's last message. */
export const suggest: SlashHandler = async ({ app, location, draft, rawArguments, ensureThread }) => {
  const query =
    rawArguments || (draft.thread && app.store.runs.findLatest(draft.thread, ({ kind }) => kind === 'prompt')?.prompt);
  if (!query) throw createUsageError('bad_usage', '/suggest needs a description of the task.', 'See: /help');
  const scope = await loadWorkspaceContext(app, getSelectionLocations(app, { location, thread: draft.thread }).target);
  const { files, notice } = await suggestFiles(app, scope, query, { limit: DEFAULT_PIN_COUNT });
  const bestFiles = selectBestFiles(files);
  const lines = [...(notice ? [notice] : []), ...formatSuggestions(bestFiles)];
  if (bestFiles.length === 0) return { lines };
  return {
    lines: [...lines, ...(await saveSuggestedPins(app, { location, thread: ensureThread() }, bestFiles, draft))],
  };
};
