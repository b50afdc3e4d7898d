import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { useListbox } from '../lib/use-listbox.tsx';
import { useStore } from '../lib/store.ts';
import { attachFiles } from './attach.ts';
import { updateDraft, focusRequestStore } from './draft.ts';
import { findCompletionToken, findTokenEnd } from './completion-token.ts';
import { useCompletions } from './use-completions.tsx';

interface MessageEditorProps {
  thread: string | undefined;
  text: string;
  placeholder: string;
  onSubmit(): void;
  /** If set, it is called for Tab at the end of the text, instead of moving the focus. */
  onTab?(): void;
}

/** The message field, with its picker for commands, files, symbols and skills. */
export function MessageEditor({ thread, text, placeholder, onSubmit, onTab }: MessageEditorProps): ReactNode {
  const textareaRef = useRef<HTMLTextAreaElement>(null);
  /** Null while the picker is dismissed. */
  const [caret, setCaret] = useState<number | null>(null);
  const pendingCaret = useRef<number | null>(null);
  const token = caret === null ? null : findCompletionToken(text, caret);

  const options = useCompletions(thread, token, (completion) => {
    const head = text.slice(0, token?.start) + completion;
    pendingCaret.current = head.length;
    setCaret(head.length);
    updateDraft(() => ({ text: head + text.slice(findTokenEnd(text, token!, caret!)) }));
  });
  const { aria, onKey, list } = useListbox('Completions', options, token?.query ?? '');

  useLayoutEffect(() => {
    const textarea = textareaRef.current!;
    if (pendingCaret.current !== null) textarea.setSelectionRange(pendingCaret.current, pendingCaret.current);
    pendingCaret.current = null;
    textarea.style.height = '0';
    textarea.style.height = `${textarea.scrollHeight}px`;
  }, [text]);
  const focusRequestCount = useStore(focusRequestStore);
  useEffect(() => textareaRef.current?.focus(), [focusRequestCount]);

  const onKeyDown = (event: KeyboardEvent): void => {
    // A fully typed command or argument needs no completion, so Enter runs it.
    const isComplete = token && token.kind !== 'mention' && options.some(({ id }) => id === token.query);
    if (!(event.key === 'Enter' && isComplete) && onKey(event)) return;
    if (event.key === 'Tab' && !event.shiftKey && onTab && textareaRef.current!.selectionStart === text.length)
      return (event.preventDefault(), onTab());
    if (event.key === 'Escape') return list ? setCaret(null) : textareaRef.current?.blur();
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    setCaret(null);
    onSubmit();
  };

  return (
    <>
      {list && (
        <div className="card absolute inset-x-0 bottom-full z-20 mb-2 border-edge shadow-float">
          {list}
          {token?.kind === 'mention' && (
            <p className="border-t px-3.5 py-1.5 text-xs text-soft">
              For this message only. After a path, # picks a symbol and :10-40 picks lines.
            </p>
          )}
        </div>
      )}
      <textarea
        {...aria}
        ref={textareaRef}
        aria-label="Message"
        placeholder={placeholder}
        value={text}
        className="block max-h-[36vh] min-h-14 w-full resize-none px-3.5 pt-3 pb-1 text-base outline-none"
        onChange={({ target }) => (setCaret(target.selectionStart), updateDraft(() => ({ text: target.value })))}
        onSelect={({ currentTarget }) => caret !== null && setCaret(currentTarget.selectionStart)}
        onBlur={() => setCaret(null)}
        onKeyDown={onKeyDown}
        onPaste={(event) => {
          // Office applications put an image of the copied text on the clipboard along with the text.
          const { files, types } = event.clipboardData;
          if (files.length === 0 || types.includes('text/rtf')) return;
          event.preventDefault();
          void attachFiles([...files]);
        }}
      />
    </>
  );
}
