import type { ReactNode } from 'react';
import { splitInvisible, escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { joinClassNames } from '../lib/class-names.ts';

/** Text with invisible characters replaced by highlighted escape sequences. */
export function EscapedText({ text }: { text: string }): ReactNode {
  return splitInvisible(text).map((segment, index) =>
    index % 2 === 0 ? (
      segment
    ) : (
      <mark key={index} className="rounded-sm bg-warn/15 text-ink">
        {segment}
      </mark>
    ),
  );
}

/** A preformatted block of `EscapedText`, for a command, an output or a message. */
export function EscapedTextBlock({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <pre
      tabIndex={0}
      className={joinClassNames('code overflow-auto px-3 py-2 wrap-anywhere whitespace-pre-wrap', className)}
    >
      <EscapedText text={text} />
    </pre>
  );
}

/** A path on one line. The directory is truncated before the file name. */
export function PathName({ path }: { path: string }): ReactNode {
  const name = escapeSingleLine(path);
  const basenameStart = name.lastIndexOf('/', name.length - 2) + 1;
  return (
    <span className="code flex min-w-0" title={name}>
      <span className="shrink-[1000] truncate text-soft">{name.slice(0, basenameStart)}</span>
      <span className="truncate">{name.slice(basenameStart)}</span>
    </span>
  );
}
