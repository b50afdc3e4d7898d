import { getSelectionLocations } from '../../../app/context/pins/pins.ts';
import { loadWorkspaceContext } from '../../../app/project/location.ts';
import { suggestFiles } from '../../../app/search/suggest.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { formatSuggestions } from '../../../search/format.ts';
import { resolveConfinedPath } from '../../../workspace/fs/paths.ts';
import type { Cli } from '../../cli.ts';
import { printToStderr, withProgress } from '../../output.ts';

const DEFAULT_LIMIT = 10;

interface SuggestOptions {
  limit?: number;
  in?: string;
  pin?: boolean;
  thread?: string;
}

export async function handleSuggest(cli: Cli, words: string[], options: SuggestOptions): Promise<void> {
  const { limit = DEFAULT_LIMIT } = options;
  if (limit > LIMITS.suggestedFiles)
    throw createUsageError('bad_usage', `--limit is ${limit}; the maximum is ${LIMITS.suggestedFiles}.`);
  const query =
    words.join(' ') === '-' ? await (await import('node:stream/consumers')).text(process.stdin) : words.join(' ');
  const owner = { location: cli.location, thread: options.thread };
  const scope = await loadWorkspaceContext(cli.app, getSelectionLocations(cli.app, owner).target);
  const directory = options.in === undefined ? undefined : resolveDirectory(cli, options.in);
  const { files, notice } = await withProgress('Indexing files:', (onProgress) =>
    suggestFiles(cli.app, scope, query, { limit, directory, onProgress }),
  );
  if (notice) printToStderr([notice]);
  if (!options.pin || files.length === 0) return cli.printResult({ files }, () => formatSuggestions(files));

  const [{ saveSuggestedPins }, { selectBestFiles }] = await Promise.all([
    import('../../../app/search/save-suggestions.ts'),
    import('../../../app/search/suggested-pins.ts'),
  ]);
  const chosenFiles = options.limit === undefined ? selectBestFiles(files) : files;
  const remarks = await saveSuggestedPins(cli.app, owner, chosenFiles);
  cli.printResult({ files: chosenFiles, remarks }, [...formatSuggestions(chosenFiles), ...remarks]);
}

function resolveDirectory(cli: Cli, rawPath: string): string {
  const resolved = resolveConfinedPath(cli.location.workspace, cli.resolvePath(rawPath));
  if (resolved.ok) return resolved.path;
  throw createUsageError(resolved.omission.code, `--in ${rawPath} is not a directory of this project.`);
}
