import { escapeSingleLine } from '../../src/contracts/text/escape.ts';

/** A comment on one line of a diff. It is part of a draft until that is sent. */
export interface LineComment {
  path: string;
  /** The line's number in the old file if it was removed, and otherwise in the new file. */
  line: number;
  isRemoved: boolean;
  code: string;
  text: string;
}

export function isSameLine(a: Omit<LineComment, 'text'>, b: Omit<LineComment, 'text'>): boolean {
  return a.path === b.path && a.line === b.line && a.isRemoved === b.isRemoved && a.code === b.code;
}

/** Returns the message of a draft: `text`, then each comment with its line. Code is fenced, so an `@` in it is no mention. */
export function buildMessageText(text: string, comments: LineComment[] = []): string {
  const blocks = comments.map(({ path, line, isRemoved, code, text: comment }) => {
    const fence = '`'.repeat((code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), 3));
    return `On ${escapeSingleLine(path)}, ${isRemoved ? 'removed line' : 'line'} ${line}:\n${fence}\n${code}\n${fence}\n${comment}`;
  });
  return blocks.length === 0 ? text : [text.trim(), ...blocks].filter(Boolean).join('\n\n');
}
