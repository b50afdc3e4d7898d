import { Copy } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { formatShortDigest, formatItemView } from '../../src/contracts/text/labels.ts';
import { type ApiClient, decodeUtf8 } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { getDraftStore, serializeDraft } from '../composer/draft.ts';
import { getCurrentRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { copyToClipboard } from '../lib/clipboard.ts';
import { Dialog, openDialog } from '../ui/dialog.tsx';
import { EscapedText } from '../ui/escaped-text.tsx';
import { QueryView } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { describeSource, getItemLabel } from './items.ts';

export interface ContentSource {
  title: string;
  description: string;
  isImage?: boolean;
  /** An additional button. */
  action?: ReactNode;
  load(api: ApiClient): Promise<{ arrayBuffer(): Promise<ArrayBuffer> }>;
}

/** Opens the content dialog. Content is fetched on demand, and is not cached after the dialog closes. */
export function showContent(content: ContentSource): void {
  openDialog(<ContentDialog key={content.title} {...content} />);
}

/** A run, with the number of one of its requests if it is not the last. */
export interface RunReference {
  id: string;
  number: number;
  request?: number;
}

/**
 * Shows the content of `item` in `run`, or in the next draft if `run` is omitted. Without `item`, shows the whole
 * payload.
 */
export function showItemContent(item: WaybillItem | undefined, run?: RunReference): void {
  if (!item) return showRequestContent({ title: 'The whole payload' }, run);
  const view = item.view !== 'image' && formatItemView(item);
  const content = {
    id: item.id,
    title: getItemLabel(item),
    details: [view, describeSource(item), formatShortDigest(item.sent_digest), item.remark],
    isImage: item.view === 'image',
  };
  showRequestContent(content, run, item.delivery === 'patched' ? 'patch' : undefined);
}

/** Shows the item, carried body or tool result (`#SEQ`) with the id `content.id`. `part` is set for a patched item. */
export function showRequestContent(
  content: { id?: string; title: string; details?: (string | false | undefined)[]; isImage?: boolean },
  run: RunReference | undefined,
  part?: 'patch' | 'text',
): void {
  const { id: item, details = [] } = content;
  const draftKey = getCurrentRoute();
  const patch = part === 'patch' || undefined;
  let sourceLabel = run ? `As admitted for run ${run.number}` : 'As the next run would send it';
  if (part === 'patch') sourceLabel = `Only this patch ${run ? `was sent in run ${run.number}` : 'would be sent'}`;
  if (part === 'text') sourceLabel = 'The text that the earlier copy and its patches give';
  showContent({
    title: content.title,
    description: [sourceLabel, ...details].filter(Boolean).join(' · '),
    isImage: content.isImage,
    action: part && (
      <Button small onClick={() => showRequestContent(content, run, patch ? 'text' : 'patch')}>
        {patch ? 'Show the patched text' : 'Show the patch'}
      </Button>
    ),
    load: async (api) =>
      run
        ? api.runs[':ref'].content.$get({
            param: { ref: run.id },
            query: { item, request: run.request?.toString(), patch: patch && 'true' },
          })
        : api.context.content.$post({
            json: { draft: await serializeDraft(draftKey.thread, getDraftStore(draftKey).get()), item, patch },
          }),
  });
}

export function showBody(thread: string, digest: string, content: Omit<ContentSource, 'load'>): void {
  showContent({
    ...content,
    load: (api) => api.threads[':id'].bodies[':digest'].$get({ param: { id: thread, digest } }),
  });
}

function ContentDialog({ title, description, isImage, action, load }: ContentSource): ReactNode {
  const query = useApiQuery(['fixed', 'content', title, description], async (api) => (await load(api)).arrayBuffer(), {
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const { data } = query;
  return (
    <Dialog wide title={escapeSingleLine(title)}>
      <div className="flex items-center gap-3 border-b bg-paper py-1.5 pr-3 pl-4 text-xs text-soft">
        <span className="flex-1">{description}</span>
        {action}
        {data && !isImage && (
          <Button small icon={Copy} onClick={() => copyToClipboard(decodeUtf8(data), 'Copied.')}>
            Copy
          </Button>
        )}
      </div>
      <QueryView query={query}>
        {(bytes) => (isImage ? <ImageContent bytes={bytes} name={title} /> : <TextContent bytes={bytes} />)}
      </QueryView>
    </Dialog>
  );
}

function TextContent({ bytes }: { bytes: ArrayBuffer }): ReactNode {
  const lines = useMemo(() => decodeUtf8(bytes).replace(/\n$/, '').split('\n'), [bytes]);
  return (
    <VirtualList measured label="Content" items={lines} rowHeight={18} className="py-2">
      {(line) => (
        <div className="code min-h-4.5 px-4 wrap-anywhere whitespace-pre-wrap">
          <EscapedText text={line} />
        </div>
      )}
    </VirtualList>
  );
}

function ImageContent({ bytes, name }: { bytes: ArrayBuffer; name: string }): ReactNode {
  const url = useMemo(() => URL.createObjectURL(new Blob([bytes])), [bytes]);
  return (
    <img
      src={url}
      alt={name}
      onLoad={() => URL.revokeObjectURL(url)}
      className="m-4 min-h-0 self-center object-contain"
    />
  );
}
