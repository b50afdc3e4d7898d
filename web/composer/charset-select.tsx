import type { ReactNode } from 'react';
import { COMMON_CHARSETS } from '../../src/contracts/text/charsets.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { type DraftAttachment, updateDraft } from './draft.ts';

/** Declares the charset of an uploaded file, which has no path for an `[encodings]` entry. */
export function CharsetSelect({ upload }: { upload: Extract<DraftAttachment, { upload: string }> }): ReactNode {
  const setCharset = (charset: string | undefined): void =>
    updateDraft(({ attachments }) => ({
      attachments: attachments.map((other) => (other === upload ? { ...upload, charset } : other)),
    }));
  return (
    <select
      aria-label={`Charset of ${escapeSingleLine(upload.name)}`}
      className="h-6 shrink-0 text-xs field-sizing-content"
      value={upload.charset ?? ''}
      onChange={({ target }) => setCharset(target.value || undefined)}
    >
      <option value="">Detect the charset</option>
      {COMMON_CHARSETS.map((charset) => (
        <option key={charset}>{charset}</option>
      ))}
    </select>
  );
}
