import { MessageSquare, Paperclip, Pin, Sparkles, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { formatOmissionCause, describeSource, isCharsetInDoubt } from '../context/items.ts';
import { Button } from '../ui/button.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { getAttachmentId, getAttachmentName } from './attach.ts';
import { type DraftAttachment, updateDraft, type ComposerDraft } from './draft.ts';
import { CharsetSelect } from './charset-select.tsx';
import { saveLineComment } from '../diff/line-comment.tsx';

/** The skills and attachments of the current draft. An attachment shows how it was decoded, or why it was omitted. */
export function DraftChips({ draft, items }: { draft: ComposerDraft; items: WaybillItem[] }): ReactNode {
  if (draft.skills.length + draft.attachments.length === 0 && !draft.comments?.length && !draft.pins?.length)
    return null;
  return (
    <ul aria-label="With this message" className="flex max-h-32 flex-wrap gap-1.5 overflow-auto px-2.5 pt-2.5">
      {draft.comments?.map((comment, index) => (
        <Chip
          key={`comment ${index}`}
          icon={<MessageSquare />}
          name={`${comment.path}:${comment.line}`}
          detail={comment.text}
          onRemove={() => saveLineComment({ ...comment, text: '' })}
        />
      ))}
      {draft.skills.map((id) => (
        <Chip
          key={id}
          icon={<Sparkles />}
          name={id}
          detail="skill"
          onRemove={() => updateDraft(({ skills }) => ({ skills: skills.filter((other) => other !== id) }))}
        />
      ))}
      {draft.pins?.map((path) => (
        <Chip
          key={path}
          icon={<Pin />}
          name={path}
          detail="for this thread"
          onRemove={() => updateDraft(({ pins }) => ({ pins: pins?.filter((other) => other !== path) }))}
        />
      ))}
      {draft.attachments.map((attached, index) => {
        const item = items.find((candidate) => matchesAttachment(candidate, attached));
        return (
          <Chip
            key={index}
            icon={<Paperclip />}
            name={getAttachmentName(attached)}
            detail={
              item ? (item.omission ? `Omitted. ${formatOmissionCause(item)}` : describeSource(item)) : 'reading…'
            }
            hasError={item?.status === 'omitted'}
            onRemove={() =>
              updateDraft(({ attachments }) => ({ attachments: attachments.filter((other) => other !== attached) }))
            }
          >
            {'upload' in attached && (attached.charset || (item && isCharsetInDoubt(item))) && (
              <CharsetSelect upload={attached} />
            )}
          </Chip>
        );
      })}
    </ul>
  );
}

function matchesAttachment(item: WaybillItem, attached: DraftAttachment): boolean {
  const id = getAttachmentId(attached);
  return item.id === id || (item.aliases?.includes(id) ?? false);
}

function Chip(props: {
  children?: ReactNode;
  icon: ReactNode;
  name: string;
  detail: string;
  hasError?: boolean;
  onRemove(): void;
}): ReactNode {
  const name = escapeSingleLine(props.name);
  return (
    <li
      className={joinClassNames(
        'flex max-w-full items-center gap-1.5 rounded-md border bg-paper pl-2',
        props.hasError && 'border-bad/40',
      )}
    >
      <span className="text-soft">{props.icon}</span>
      <span className="code max-w-56 shrink-0 truncate">{name}</span>
      <span
        title={props.detail}
        className={joinClassNames('truncate text-xs', props.hasError ? 'text-bad' : 'text-soft')}
      >
        {props.detail}
      </span>
      {props.children}
      <Button small variant="quiet" icon={X} label={`Remove ${name}`} onClick={props.onRemove} />
    </li>
  );
}
