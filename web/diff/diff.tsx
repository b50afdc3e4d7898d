import { type ReactNode, useMemo, useState, useSyncExternalStore } from 'react';
import { Code } from '../markdown/code.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { EscapedText } from '../ui/escaped-text.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { type DiffLine, detectLanguage, parseDiff } from './parse.ts';
import { getDraftStore } from '../composer/draft.ts';
import { useRoute } from '../shell/router.ts';
import { isSameLine, type LineComment } from './comments.ts';
import { LineCommentEditor, SavedLineComment } from './line-comment.tsx';

const LINE_STYLES = {
  added: { row: 'bg-good/9', sign: '+' },
  removed: { row: 'bg-bad/8', sign: '−' },
  context: { row: '', sign: '' },
};

/** Diffs up to this length are not virtualized, so that they can be searched and selected. */
const MAX_UNVIRTUALIZED_LINES = 200;

/**
 * A unified diff. `path` determines the highlighting language. Long lines wrap, so that horizontal overflow hides
 * nothing. It is in the initial bundle, because an approval must show its diff as soon as the text has loaded.
 */
export function Diff({ text, path, canComment }: { text: string; path: string; canComment?: boolean }): ReactNode {
  const draftStore = getDraftStore(useRoute());
  const comments = useSyncExternalStore(draftStore.subscribe, () => draftStore.get().comments);
  const getComment = ({ kind, text: code, before, after }: DiffLine): LineComment | undefined => {
    if (!canComment) return undefined;
    const target = { path, line: after ?? before ?? 0, isRemoved: kind === 'removed', code };
    return comments?.find((comment) => isSameLine(comment, target)) ?? { ...target, text: '' };
  };
  const lines = useMemo(() => parseDiff(text), [text]);
  const language = detectLanguage(path);
  if (lines.length <= MAX_UNVIRTUALIZED_LINES)
    return lines.map((line, index) => (
      <DiffRow key={index} line={line} language={language} comment={getComment(line)} />
    ));
  return (
    <VirtualList
      measured
      label={`Changes to ${path}`}
      items={lines}
      rowHeight={18}
      className="max-h-[var(--diff-height,70vh)]"
    >
      {(line) => <DiffRow line={line} language={language} comment={getComment(line)} />}
    </VirtualList>
  );
}

/** `comment` is set if the line can be commented on. Its text is empty while the line has no comment. */
function DiffRow({ line, language, comment }: { line: DiffLine; language: string; comment?: LineComment }): ReactNode {
  const [isEditing, setEditing] = useState(false);
  const { kind, text, before, after } = line;
  if (kind === 'hunk' || kind === 'note') {
    return (
      <div className="code bg-paper px-3 wrap-anywhere whitespace-pre-wrap text-soft">
        <EscapedText text={text} />
      </div>
    );
  }
  return (
    <>
      <div data-diff={kind} className={joinClassNames('code group/line flex items-start', LINE_STYLES[kind].row)}>
        {comment ? (
          <button
            type="button"
            aria-label={`Comment on ${kind === 'removed' ? 'removed ' : ''}line ${comment.line}`}
            title="Comment on this line"
            className="w-10 shrink-0 text-right text-soft select-none group-hover/line:text-signal group-hover/line:underline"
            onClick={() => setEditing(true)}
          >
            {comment.line}
          </button>
        ) : (
          <span className="w-10 shrink-0 text-right text-soft select-none">{after ?? before}</span>
        )}
        <span className="w-5 shrink-0 text-center select-none">{LINE_STYLES[kind].sign}</span>
        <span className="min-w-0 flex-1 pr-2 wrap-anywhere whitespace-pre-wrap">
          <Code code={text} language={language} />
        </span>
      </div>
      {comment && isEditing && <LineCommentEditor comment={comment} onClose={() => setEditing(false)} />}
      {comment?.text && !isEditing && <SavedLineComment comment={comment} onEdit={() => setEditing(true)} />}
    </>
  );
}
