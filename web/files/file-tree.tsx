import { ChevronRight, FolderOpen, WandSparkles } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { formatCount } from '../../src/contracts/text/format.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { useFileList } from '../api/queries.ts';
import { TrackButton, type TrackingState, useTrackingStates } from './track-button.tsx';
import { pinSelector, unpinSelector } from '../context/selection-actions.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { useRoute } from '../shell/router.ts';
import { joinClassNames } from '../lib/class-names.ts';
import { useMountDelay } from '../lib/debounce.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { SearchField } from '../ui/search-field.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { PinButton } from './file-row.tsx';
import { buildSearchRows, type TreeRow, buildTreeRows } from './tree-rows.ts';
import { useTokenCount } from './use-token-count.ts';
import { getDraftStore } from '../composer/draft.ts';
import { formatIndexProgress, useSuggestions } from '../context/use-suggestions.ts';
import { Button } from '../ui/button.tsx';

/** The tokens of a directory with more files are counted only on request. */
const MAX_AUTO_COUNTED_FILES = 500;
const COUNT_DELAY_MS = 100;
const MAX_SUGGESTIONS = 20;

/** The workspace's files, with the token count of each in the full view. */
export function FileTree({ next }: { next: DraftPreview }): ReactNode {
  const route = useRoute();
  const listing = useFileList(route.thread);
  const [search, setSearch] = useState('');
  const [isTaskSearch, setTaskSearch] = useState(false);
  const { data: suggestions, error } = useSuggestions(isTaskSearch ? search : '', MAX_SUGGESTIONS);
  const [expanded, setExpanded] = useState<ReadonlySet<string>>(new Set());
  const [paths, text] = [listing.data, useDeferredValue(search)];
  const rows = useMemo((): TreeRow[] => {
    if (!isTaskSearch) return text ? buildSearchRows(paths ?? [], text) : buildTreeRows(paths ?? [], expanded);
    return (suggestions?.files ?? []).map(({ path, reasons }) => ({
      path,
      name: path,
      depth: 0,
      fileCount: null,
      reasons,
    }));
  }, [paths, text, expanded, isTaskSearch, suggestions]);
  const toggleTaskSearch = (): void => {
    setSearch(isTaskSearch ? '' : search || getDraftStore(route).get().text);
    setTaskSearch(!isTaskSearch);
  };
  let emptyMessage = search ? 'No path holds that text.' : 'Git ignores all files in this directory.';
  if (isTaskSearch)
    emptyMessage = error?.message ?? (search ? 'No file matches that task.' : 'Describe a task to rank the files.');
  if (isTaskSearch && suggestions?.indexing) emptyMessage = formatIndexProgress(suggestions.indexing);
  const pinned = useMemo(() => getPinnedSelectors(next), [next]);
  const trackingStates = useTrackingStates(next);
  const toggleDirectory = (path: string): void =>
    setExpanded(new Set(expanded.has(path) ? [...expanded].filter((other) => other !== path) : [...expanded, path]));
  return (
    <>
      <div className="flex px-3 pt-3">
        <SearchField label={isTaskSearch ? 'Describe the task' : 'Find a file'} value={search} onChange={setSearch} />
      </div>
      <div className="flex items-center justify-between py-1 pr-3 pl-2">
        <Button small variant="quiet" icon={WandSparkles} aria-pressed={isTaskSearch} onClick={toggleTaskSearch}>
          For this task
        </Button>
        <span className="caption pr-1" title="What pinning it in full would add">
          Tokens
        </span>
      </div>
      <QueryView query={listing}>
        {() =>
          rows.length === 0 ? (
            <EmptyState icon={FolderOpen} title="No files">
              {emptyMessage}
            </EmptyState>
          ) : (
            <VirtualList
              key={String(isTaskSearch)}
              label="Repository"
              items={rows}
              rowHeight={isTaskSearch ? 42 : 27}
              getKey={({ path }) => path}
              className="flex-1"
            >
              {(row) => (
                <FileTreeRow
                  row={row}
                  next={next}
                  isOpen={expanded.has(row.path)}
                  isPinned={pinned.has(row.path.replace(/\/$/, ''))}
                  tracking={trackingStates.get(row.path.replace(/\/$/, ''))}
                  onToggle={toggleDirectory}
                />
              )}
            </VirtualList>
          )
        }
      </QueryView>
    </>
  );
}

function FileTreeRow({
  row,
  next,
  isOpen,
  isPinned,
  tracking,
  onToggle,
}: {
  row: TreeRow;
  next: DraftPreview;
  isOpen: boolean;
  isPinned: boolean;
  tracking: TrackingState | undefined;
  onToggle(path: string): void;
}): ReactNode {
  const hasDelayElapsed = useMountDelay(COUNT_DELAY_MS);
  const selector = row.path.replace(/\/$/, '');
  const name = escapeSingleLine(row.path);
  return (
    <div className="group flex h-full items-center pr-4 hover:bg-paper" style={{ paddingLeft: 10 + row.depth * 12 }}>
      {row.fileCount === null ? (
        <span className={joinClassNames('min-w-0 flex-1', row.reasons ? 'pl-1.5' : 'pl-5')}>
          <PathName path={row.name} />
          {row.reasons && (
            <span className="block truncate text-xs text-soft">{escapeSingleLine(row.reasons.join('; '))}</span>
          )}
        </span>
      ) : (
        <button
          type="button"
          aria-expanded={isOpen}
          className="code flex h-full min-w-0 flex-1 items-center gap-1.5 font-semibold"
          onClick={() => onToggle(row.path)}
        >
          <ChevronRight className={joinClassNames('text-soft', isOpen && 'rotate-90')} />
          <span className="truncate">{escapeSingleLine(row.name)}</span>
        </button>
      )}
      <TrackButton selector={selector} name={name} tracking={tracking} />
      <span
        className={joinClassNames(
          'flex',
          !isPinned && 'opacity-40 group-focus-within:opacity-100 group-hover:opacity-100',
        )}
      >
        <PinButton
          name={name}
          isPinned={isPinned}
          onClick={() => (isPinned ? unpinSelector(selector, next) : pinSelector(selector))}
        />
      </span>
      <span className="min-w-9 shrink-0 text-right text-xs whitespace-nowrap text-soft tabular-nums">
        {hasDelayElapsed ? <TokenCount row={row} next={next} /> : '…'}
      </span>
    </div>
  );
}

function TokenCount({ row, next }: { row: TreeRow; next: DraftPreview }): ReactNode {
  const [isEnabled, setEnabled] = useState((row.fileCount ?? 0) <= MAX_AUTO_COUNTED_FILES);
  const digest = next.waybill.items.find(({ id }) => id === row.path)?.source_digest ?? null;
  const { data: tokenCount, error } = useTokenCount(useRoute().thread, row.path, digest, isEnabled);
  if (tokenCount) return tokenCount.omitted?.replaceAll('_', ' ') ?? formatCount(tokenCount.tokens);
  if (isEnabled) return error ? <span title={error.message}>?</span> : '…';
  return (
    <button type="button" title="Count its tokens" className="link" onClick={() => setEnabled(true)}>
      {formatCount(row.fileCount ?? 0)} files
    </button>
  );
}

function getPinnedSelectors({ waybill, pins }: DraftPreview): Set<string> {
  const pinned = new Set(pins.pins.map(({ selector }) => selector));
  for (const { selector } of pins.drops) pinned.delete(selector);
  for (const { id, reasons, omission } of waybill.items)
    if (reasons.includes('pin') && omission?.code !== 'dropped') pinned.add(id);
  return pinned;
}
