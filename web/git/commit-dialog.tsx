import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { convertErrorToProblem, type Problem } from '../../src/contracts/errors.ts';
import type { CommitPreview } from '../../src/contracts/ui/git-actions.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { formatPlural } from '../../src/contracts/text/format.ts';
import { readJson } from '../api/client.ts';
import { getApiClient, refetchQueries, useApiQuery } from '../api/query-client.ts';
import { FileDiffBody } from '../diff/changes.tsx';
import { getCurrentRoute } from '../shell/router.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { closeDialog, Dialog, openDialog } from '../ui/dialog.tsx';
import { PathName } from '../ui/escaped-text.tsx';
import { Notice, QueryView } from '../ui/states.tsx';
import { showErrorToast, showToast } from '../ui/toast.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';

export function openCommitDialog(thread: string | undefined, preview: CommitPreview): void {
  openDialog(<CommitDialog thread={thread} preview={preview} />);
}

/** Commits the chosen files. It stays open if a hook fails, so that the message is not lost. */
function CommitDialog({
  thread,
  preview: { branch, files, ...preview },
}: {
  thread?: string;
  preview: CommitPreview;
}): ReactNode {
  const [message, setMessage] = useState(preview.message);
  const [chosen, setChosen] = useState(() => new Set(files.flatMap(({ path, selected }) => (selected ? path : []))));
  const [state, setState] = useState<Problem | 'busy' | null>(null);
  const commitFiles = async (): Promise<void> => {
    setState('busy');
    try {
      const json = { thread, message, paths: [...chosen] };
      const { commit, subject, paths, output } = await readJson(getApiClient().git.commit.$post({ json }));
      closeDialog();
      refetchQueries([getCurrentRoute().project, 'changes']);
      const summary = `Committed ${formatPlural(paths.length, 'file')} as ${commit.slice(0, 7)}: ${subject}`;
      showToast(escapeSingleLine(summary), 'plain', output.trim() || undefined);
    } catch (error) {
      if (!document.querySelector('dialog')) showErrorToast(error);
      setState(convertErrorToProblem(error));
    }
  };
  return (
    <Dialog wide title={branch ? `Commit to ${escapeSingleLine(branch)}` : 'Commit on a detached HEAD'}>
      <form
        className="flex min-h-0 flex-col gap-3 overflow-auto p-4"
        onSubmit={(event) => (event.preventDefault(), commitFiles())}
      >
        <textarea
          required
          rows={4}
          aria-label="Commit message"
          className="field h-auto shrink-0 py-1.5"
          value={message}
          onChange={({ target }) => setMessage(target.value)}
        />
        <VirtualList
          measured
          label="Changed files"
          items={files}
          rowHeight={32}
          getKey={({ path }) => path}
          className="card min-h-8.5"
        >
          {(file) => (
            <CommitFileRow
              thread={thread}
              file={file}
              isChosen={chosen.has(file.path)}
              onToggle={() => setChosen(chosen.symmetricDifference(new Set([file.path])))}
            />
          )}
        </VirtualList>
        {state && state !== 'busy' && (
          <div role="alert" tabIndex={0} className="max-h-48 shrink-0 overflow-auto">
            <Notice problem={state} />
          </div>
        )}
        <div className="flex justify-end gap-2">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={state === 'busy' || chosen.size === 0}>
            {state === 'busy' ? 'Committing…' : `Commit ${formatPlural(chosen.size, 'file')}`}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function CommitFileRow(props: {
  thread?: string;
  file: CommitPreview['files'][number];
  isChosen: boolean;
  onToggle(): void;
}): ReactNode {
  const { path, status, staged, warning } = props.file;
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <div className="flex h-8 items-center gap-2 px-3 hover:bg-paper">
        <input
          type="checkbox"
          aria-label={`Commit ${escapeSingleLine(path)}`}
          checked={props.isChosen}
          onChange={props.onToggle}
        />
        <button
          type="button"
          aria-expanded={isOpen}
          className="group flex h-full min-w-0 flex-1 items-center gap-2"
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight className="text-soft group-aria-expanded:rotate-90" />
          <PathName path={path} />
        </button>
        {staged && <Badge tone="cool">staged</Badge>}
        <Badge>{status}</Badge>
      </div>
      {warning && <p className="pr-3 pb-1.5 pl-9 text-xs text-warn">{escapeSingleLine(warning)}</p>}
      {isOpen && <UncommittedDiff thread={props.thread} path={path} />}
    </>
  );
}

function UncommittedDiff({ thread, path }: { thread?: string; path: string }): ReactNode {
  const query = useApiQuery(['changes', thread, 'uncommitted', path], (api) =>
    readJson(api.git.diff.$get({ query: { thread, path } })),
  );
  return (
    <QueryView query={query}>
      {(changes) => changes.map((change) => <FileDiffBody key={change.path} change={change} />)}
    </QueryView>
  );
}
