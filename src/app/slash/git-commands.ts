import { resolve } from 'node:path';
import { createUsageError } from '../../contracts/errors.ts';
import type { CommitPreview, CommitResult } from '../../contracts/ui/git-actions.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { getProjectRelativePath } from '../../workspace/fs/paths.ts';
import { formatPathList } from '../format/run.ts';
import { formatTable } from '../format/table.ts';
import { commitFiles, previewCommit } from '../git/commit.ts';
import { startReview } from '../git/review.ts';
import type { ProjectLocation } from '../project/location.ts';
import { splitWords } from './parse.ts';
import type { SlashHandler } from './session.ts';

export const review: SlashHandler = async ({ app, location, draft, rawArguments }) => {
  const { words, text: focus } = splitTrailingText(rawArguments, /(?:^|\s)--focus(?:[\s=]|$)/);
  if (words.length > 1)
    throw createUsageError(
      'bad_usage',
      '/review takes one branch, commit or range.',
      'Put instructions after --focus.',
    );
  const { run, lines } = await startReview(app, location, draft, { target: words[0], focus });
  const { settings, limits, approvals, strict } = draft;
  return { run, lines, draft: { thread: run.thread, settings, limits, approvals, strict } };
};

export const commit: SlashHandler = async ({ app, location, draft: { thread }, rawArguments, signal }) => {
  const { words, text: message } = splitTrailingText(rawArguments, /(?:^|\s)(?:--message|-m)(?:[\s=]|$)/);
  const defaults = await previewCommit(app, location, thread);
  const preview = words.length > 0 ? selectPaths(location, defaults, words) : defaults;
  if (preview.files.length === 0) return { lines: ['There is nothing to commit.'] };
  if (message === undefined) return { lines: formatCommitPreview(preview), commit: preview };
  const paths = preview.files.flatMap(({ path, selected }) => (selected ? [path] : []));
  return { lines: formatCommitResult(await commitFiles(app, location, { thread, paths, message, signal })) };
};

export function formatCommitResult({ commit: id, branch, subject, paths, output }: CommitResult): string[] {
  return [
    ...(output ? output.split('\n') : []),
    `Committed ${id.slice(0, 7)} on ${branch ?? 'a detached HEAD'}: ${subject}`,
    ...formatPathList('Files', paths),
  ];
}

/** Splits `rawArguments` at `option`. The rest of the line is the option's text, with or without quotes. */
function splitTrailingText(rawArguments: string, option: RegExp): { words: string[]; text?: string } {
  const match = option.exec(rawArguments);
  const words = splitWords(rawArguments.slice(0, match?.index));
  const unknownFlag = words.find(({ isFlag }) => isFlag);
  if (unknownFlag)
    throw createUsageError('bad_option', `This command has no option ${unknownFlag.text}.`, 'See: /help');
  const text = match ? rawArguments.slice(match.index + match[0].length).trim() : undefined;
  return { words: words.map((word) => word.text), text: text?.replace(/^(["'])((?:(?!\1).)*)\1$/s, '$2') };
}

/** Selects the files that `rawPaths` name. A directory does not select the files in it that have a warning. */
function selectPaths(location: ProjectLocation, preview: CommitPreview, rawPaths: string[]): CommitPreview {
  const selected = new Set(
    rawPaths.flatMap((rawPath) => {
      const absolutePath = resolve(location.directory, rawPath);
      const isRoot = absolutePath === location.workspace.root;
      const path = getProjectRelativePath(location.workspace.root, absolutePath);
      const matches = preview.files.filter(
        (file) =>
          file.path === path || (!file.warning && (isRoot || (path !== null && file.path.startsWith(`${path}/`)))),
      );
      if (matches.length > 0) return matches;
      throw createUsageError('nothing_to_commit', `${rawPath} has no uncommitted change. Nothing was committed.`);
    }),
  );
  return { ...preview, files: preview.files.map((file) => ({ ...file, selected: selected.has(file) })) };
}

function formatCommitPreview({ branch, message, files }: CommitPreview): string[] {
  return [
    `Uncommitted changes on ${branch ?? 'a detached HEAD'}:`,
    ...formatTable(
      files.map(({ selected, status, path, warning }) => [selected ? '[x]' : '[ ]', status, path, warning ?? '']),
    ),
    ...(message ? [`Proposed message: ${escapeSingleLine(message)}`] : []),
    'Nothing is committed yet. To commit the marked files, or the ones that you name: /commit [PATH...] --message TEXT',
  ];
}
