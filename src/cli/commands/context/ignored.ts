import { createUsageError } from '../../../contracts/errors.ts';
import { parseSelector } from '../../../context/selection/selectors.ts';
import { listIgnoredPaths } from '../../../workspace/fs/list-files.ts';
import type { Cli } from '../../cli.ts';

export async function handleIgnored(cli: Cli, rawPath: string = '.'): Promise<void> {
  const { workspace, directory } = cli.location;
  const selector = await parseSelector(workspace, directory, rawPath);
  if (selector.type !== 'folder')
    throw createUsageError('not_a_folder', `${rawPath} is not a directory.`, 'Pass the directory that contains it.');
  const entries = await listIgnoredPaths(workspace.root, selector.path);
  const lines = entries.map(({ path, pattern, source }) => `${path}  ("${pattern}" in ${source})`);
  cli.printResult({ ignored: entries }, lines.length > 0 ? lines : ['Nothing here is ignored.']);
}
