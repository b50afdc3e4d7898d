import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FileSuggestion } from '../../src/contracts/ui/suggestions.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { formatCount } from '../../src/contracts/text/format.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { formatIndexProgress, type Suggestions, useSuggestions } from '../context/use-suggestions.ts';
import { useTokenCount } from '../files/use-token-count.ts';
import { useRoute } from '../shell/router.ts';
import { Kbd } from '../ui/badge.tsx';
import { PathName } from '../ui/escaped-text.tsx';
import { type ComposerDraft, focusComposer, updateDraft } from './draft.ts';

const MAX_SUGGESTIONS = 4;

/** Returns the best files for `draft`, without those that it already sends in full. A command gets none. */
export function useDraftSuggestions({ text, pins = [] }: ComposerDraft, items: WaybillItem[]): Suggestions {
  const task = /^\s*[/!]/.test(text) ? '' : text.trim();
  const { data } = useSuggestions(task, MAX_SUGGESTIONS);
  if (!task || !data) return { files: [], indexing: null };
  const isSent = (path: string): boolean =>
    pins.includes(path) || items.some(({ id, status }) => id === path && status === 'included');
  return { ...data, files: data.files.filter(({ path }) => !isSent(path)) };
}

/** Adds `path` to the pins that the draft gives its thread when it is sent. */
export function acceptSuggestion(path: string): void {
  updateDraft(({ pins = [] }) => ({ pins: [...new Set([...pins, path])] }));
  focusComposer();
}

export function SuggestionList({ files, indexing }: Suggestions): ReactNode {
  if (files.length === 0)
    return indexing && <p className="px-3.5 text-xs text-soft">{formatIndexProgress(indexing)}</p>;
  return (
    <ul aria-label="Suggested files" className="flex flex-wrap gap-1.5 px-2.5 pt-1">
      {files.map((file, index) => (
        <SuggestionChip key={file.path} file={file} isFirst={index === 0} />
      ))}
    </ul>
  );
}

function SuggestionChip({ file: { path, reasons }, isFirst }: { file: FileSuggestion; isFirst: boolean }): ReactNode {
  const tokens = useTokenCount(useRoute().thread, path, null, true).data?.tokens;
  return (
    <li className="max-w-full">
      <button
        type="button"
        title={escapeSingleLine(`Pin it for this thread: ${reasons.join('; ')}`)}
        className="flex h-6 max-w-full items-center gap-1.5 rounded-md border border-dashed border-edge px-1.5 hover:bg-paper"
        onClick={() => acceptSuggestion(path)}
      >
        <Plus className="size-3! text-soft" />
        <PathName path={path} />
        <span className="text-xs whitespace-nowrap text-soft tabular-nums">
          {tokens === undefined ? '…' : `${formatCount(tokens)} tokens`}
        </span>
        {isFirst && (
          <span className="flex pointer-coarse:hidden">
            <Kbd>Tab</Kbd>
          </span>
        )}
      </button>
    </li>
  );
}
