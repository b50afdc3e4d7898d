import { Pin } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCount } from '../../src/contracts/text/format.ts';
import { type Tier, TIERS } from '../../src/contracts/selection.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { type WaybillItem, getItemPath } from '../../src/contracts/waybill.ts';
import { formatItemView } from '../../src/contracts/text/labels.ts';
import { CacheDot } from '../context/cache-dot.tsx';
import {
  type TrackingFlags,
  pinSelector,
  findRemedyAction,
  trackSelector,
  unpinSelector,
} from '../context/selection-actions.ts';
import { showItemContent } from '../context/content-dialog.tsx';
import { getItemGroup, ITEM_GROUPS, getItemLabel, getItemTone } from '../context/items.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { Button } from '../ui/button.tsx';
import { TONE_TEXT_CLASSES } from '../lib/class-names.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { Badge } from '../ui/badge.tsx';
import { RevokeButton } from '../context/secret-findings.tsx';

export const GRID_CLASSES =
  'grid grid-cols-[minmax(0,1fr)_72px_44px_28px_104px_48px_68px_48px] items-center gap-x-1.5 pr-2 pl-4';

const UNTRACKED: TrackingFlags = { auto_aggregate: false, force_full: false };

export function FileRow({
  item,
  flags,
  next,
}: {
  item: WaybillItem;
  flags: TrackingFlags | undefined;
  next: DraftPreview;
}): ReactNode {
  const path = item.kind === 'skill' || item.kind === 'rule' ? null : getItemPath(item);
  const note = next.pins.notes.find(({ id }) => id === item.id);
  const name = escapeSingleLine(getItemLabel(item));
  const isPinned = note !== undefined || (item.reasons.includes('pin') && item.omission?.code !== 'dropped');
  const remedy = findRemedyAction(item, next);
  const renderFlagCell = (flag: keyof TrackingFlags, title: string): ReactNode => (
    <div role="cell" className="grid place-items-center">
      {path && (
        <Checkbox
          label={`${title} ${name}`}
          checked={(flags ?? UNTRACKED)[flag]}
          save={(value) => trackSelector(path, { [flag]: value })}
        />
      )}
    </div>
  );
  return (
    <div className={`${GRID_CLASSES} h-full border-b hover:bg-paper`}>
      <div role="cell" className="flex min-w-0 items-center gap-2">
        <span
          title={item.reasons.join(', ')}
          className="size-2 shrink-0 rounded-xs"
          style={{ background: ITEM_GROUPS[getItemGroup(item)].colour }}
        />
        <button
          type="button"
          disabled={item.omission !== null}
          className="min-w-0 enabled:hover:underline"
          onClick={() => showItemContent(item)}
        >
          {note ? <span className="block truncate">{note.text}</span> : <PathName path={getItemLabel(item)} />}
        </button>
        <RevokeButton item={item} />
        {item.encoding?.charset && item.encoding.charset !== 'utf-8' && (
          <Badge title={`Charset: ${item.encoding.confidence}`}>{item.encoding.charset}</Badge>
        )}
      </div>
      {renderFlagCell('auto_aggregate', 'Auto-aggregate')}
      {renderFlagCell('force_full', 'Force full')}
      <div role="cell" className="text-center">
        {(path || note) && (
          <PinButton
            name={name}
            isPinned={isPinned}
            onClick={() => (isPinned ? unpinSelector(item.id, next) : pinSelector(item.id))}
          />
        )}
      </div>
      <div role="cell" title={item.remark} className="truncate pl-2 text-xs text-soft">
        {remedy ? (
          <button type="button" className="link text-ink" onClick={() => remedy.run()}>
            {remedy.title}
          </button>
        ) : path && isPinned && TIERS.includes(item.view as Tier) ? (
          <select
            aria-label={`View of ${name}`}
            className="h-6 text-ink field-sizing-content"
            value={item.view}
            onChange={({ target }) => pinSelector(path, target.value as Tier)}
          >
            {TIERS.map((tier) => (
              <option key={tier}>{tier}</option>
            ))}
          </select>
        ) : (
          (item.omission?.code.replaceAll('_', ' ') ?? formatItemView(item))
        )}
      </div>
      <div role="cell" className="text-right text-xs tabular-nums">
        {!item.omission && formatCount(item.tokens)}
      </div>
      <div
        role="cell"
        title={item.omission?.message}
        className={`pl-3 text-xs ${TONE_TEXT_CLASSES[getItemTone(item)]}`}
      >
        {item.status}
      </div>
      <div role="cell" className="grid place-items-center">
        <CacheDot item={item} />
      </div>
    </div>
  );
}

export function PinButton({
  name,
  isPinned,
  onClick,
}: {
  name: string;
  isPinned: boolean;
  onClick(): unknown;
}): ReactNode {
  return (
    <Button
      small
      variant="quiet"
      icon={Pin}
      label={`Pin ${name}`}
      aria-pressed={isPinned}
      className="align-middle aria-pressed:*:fill-current"
      onClick={onClick}
    />
  );
}

/** A checkbox that updates optimistically. It shows `checked` again when that catches up, or when `save` fails. */
function Checkbox({
  label,
  checked,
  save,
}: {
  label: string;
  checked: boolean;
  save(value: boolean): Promise<unknown>;
}): ReactNode {
  const [optimisticValue, setOptimisticValue] = useState<boolean | null>(null);
  if (optimisticValue === checked) setOptimisticValue(null);
  const handleChange = async (value: boolean): Promise<void> => {
    setOptimisticValue(value);
    if (!(await save(value))) setOptimisticValue(null);
  };
  return (
    <input
      type="checkbox"
      aria-label={label}
      className="size-3.5"
      checked={optimisticValue ?? checked}
      onChange={({ target }) => handleChange(target.checked)}
    />
  );
}
