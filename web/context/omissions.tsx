import type { ReactNode } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { Button } from '../ui/button.tsx';
import { Dialog, openDialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { findRemedyAction } from './selection-actions.ts';
import { formatOmissionCause, getItemLabel, getUnexpectedOmissions } from './items.ts';
import { type DraftPreview, useDraftPreview } from './use-draft-preview.ts';

interface Props {
  waybill: DraftPreview['waybill'];
  /** Only the next draft can still be changed, so remedy buttons appear only with `next`. */
  next?: DraftPreview;
}

/** The first `maxVisible` omissions that the user did not request, with their causes. A dialog lists all of them. */
export function Omissions({ waybill, next, maxVisible }: Props & { maxVisible: number }): ReactNode {
  const omittedItems = getUnexpectedOmissions(waybill.items);
  if (omittedItems.length === 0) return null;
  return (
    <section aria-label="Omissions" className="space-y-1.5 text-xs">
      {omittedItems.slice(0, maxVisible).map((item) => (
        <OmissionNotice key={item.id} item={item} next={next} />
      ))}
      {omittedItems.length > maxVisible && (
        <Button small onClick={() => openDialog(<OmissionsDialog waybill={waybill} next={next} />)}>
          Show all {(omittedItems.length + waybill.unlisted).toLocaleString('en')} omissions
        </Button>
      )}
    </section>
  );
}

function OmissionsDialog(props: Props): ReactNode {
  const latest = useDraftPreview().data;
  const next = props.next && (latest ?? props.next);
  const { items, unlisted } = next?.waybill ?? props.waybill;
  return (
    <Dialog wide title="Omissions">
      <VirtualList measured label="Omissions" items={getUnexpectedOmissions(items)} rowHeight={60} className="py-2">
        {(item) => (
          <div className="px-3 py-1">
            <OmissionNotice item={item} next={next} />
          </div>
        )}
      </VirtualList>
      {unlisted > 0 && (
        <p className="border-t px-4 py-2 text-soft">
          Another {unlisted.toLocaleString('en')} files are over the budget too.
        </p>
      )}
    </Dialog>
  );
}

function OmissionNotice({ item, next }: { item: WaybillItem; next: DraftPreview | undefined }): ReactNode {
  const [message, { remedy, code }] = [formatOmissionCause(item), item.omission!];
  const action = next && findRemedyAction(item, next);
  const labelledMessage = message.includes(getItemLabel(item)) ? message : `${getItemLabel(item)}: ${message}`;
  const shownRemedy = action && code === 'secret' ? 'Remove it, or allow it if it is safe to send.' : remedy;
  return (
    <Notice tone="warn" problem={{ message: escapeSingleLine(labelledMessage), remedy: escapeSingleLine(shownRemedy) }}>
      {action && (
        <Button small onClick={() => action.run()}>
          {action.title}
        </Button>
      )}
    </Notice>
  );
}
