import { MessageSquare, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { updateDraft } from '../composer/draft.ts';
import { Button } from '../ui/button.tsx';
import { isSameLine, type LineComment } from './comments.ts';

/** Replaces the draft's comment on the line of `comment`. An empty text removes it. */
export function saveLineComment(comment: LineComment): void {
  updateDraft(({ comments = [] }) => ({
    comments: [...comments.filter((other) => !isSameLine(other, comment)), ...(comment.text ? [comment] : [])],
  }));
}

export function LineCommentEditor({ comment, onClose }: { comment: LineComment; onClose(): void }): ReactNode {
  const [text, setText] = useState(comment.text);
  const saveComment = (): void => (saveLineComment({ ...comment, text: text.trim() }), onClose());
  return (
    <div className="space-y-1.5 border-y bg-paper p-2">
      <textarea
        autoFocus
        rows={2}
        aria-label={`Comment on line ${comment.line}`}
        placeholder="It is sent with your next message"
        className="field block h-auto py-1.5"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Escape') onClose();
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          saveComment();
        }}
      />
      <div className="flex justify-end gap-1.5">
        <Button small onClick={onClose}>
          Cancel
        </Button>
        <Button small variant="primary" onClick={saveComment}>
          Add to the message
        </Button>
      </div>
    </div>
  );
}

export function SavedLineComment({ comment, onEdit }: { comment: LineComment; onEdit(): void }): ReactNode {
  return (
    <div className="flex items-start gap-2 border-y bg-paper py-1 pr-1 pl-3">
      <MessageSquare className="mt-1.25 text-signal" />
      <button
        type="button"
        title="Edit the comment"
        className="min-w-0 flex-1 py-0.5 text-left wrap-anywhere whitespace-pre-wrap"
        onClick={onEdit}
      >
        {comment.text}
      </button>
      <Button
        small
        variant="quiet"
        icon={X}
        label="Delete the comment"
        onClick={() => saveLineComment({ ...comment, text: '' })}
      />
    </div>
  );
}
