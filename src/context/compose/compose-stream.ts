import type { WaybillItem, Waybill } from '../../contracts/waybill.ts';
import { sortInSendingOrder, buildWaybillItems, measureNotice } from './assemble.ts';
import { createBudget } from './budget.ts';
import type { ComposeInput } from './input.ts';
import { BATCH_LIMITS } from './batches.ts';
import { formatOmissionNotice } from './omission-notice.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import { runPipeline } from './pipeline.ts';
import { prepareCandidates } from '../derive/prepare-all.ts';
import type { PreparedItem } from '../derive/prepared.ts';

export type ComposeStreamInput = Omit<ComposeInput, 'limit' | 'images'>;

/** Receives the next bytes of a payload. The buffer is reused after the call returns. */
export type PayloadWriter = (bytes: Uint8Array) => void;

/**
 * A streaming `compose` for a selection with no limit and no images. Nothing can be evicted later, so files are
 * processed in sending order and each is written as soon as it is ready. Only the waybill and a few bodies are in
 * memory, regardless of the payload size.
 */
export async function composeToStream(streamInput: ComposeStreamInput, write: PayloadWriter): Promise<Waybill> {
  const input: ComposeInput = { ...streamInput, limit: { tokens: null, bytes: null }, images: false };
  return runPipeline(input, async ({ candidates, preparer, record, reportProgress }) => {
    const buffer = Buffer.allocUnsafe(2 * BATCH_LIMITS.bytes);
    const items: WaybillItem[] = [];
    const ordered = sortInSendingOrder(candidates, (candidate) => candidate);
    for await (const group of prepareCandidates(ordered, preparer)) {
      // With no limit, the budget only decides which of a file's views is used.
      const budget = createBudget(input.limit);
      for (const prepared of group) budget.offer(prepared);
      const results = budget.getResults();
      record(results);
      items.push(...buildWaybillItems(input.scope.workspace, results));
      write(renderResults(results, buffer));
      await yieldToEventLoop();
      reportProgress(group.length);
    }
    const notice = await measureNotice(formatOmissionNotice(items, null), preparer);
    write(Buffer.from(notice.text));
    return { items, notice, blockers: [] };
  });
}

function renderResults(results: PreparedItem[], buffer: Buffer): Buffer {
  const size = results.reduce((sum, { cost }) => sum + cost.bytes, 0);
  const bytes = size > buffer.length ? Buffer.allocUnsafe(size) : buffer;
  let offset = 0;
  for (const { content } of results) {
    if (!content) continue;
    offset += bytes.write(content.frame.open, offset);
    bytes.set(content.body, offset);
    offset += content.body.length;
    offset += bytes.write(content.frame.close, offset);
  }
  return bytes.subarray(0, offset);
}
