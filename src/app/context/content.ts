// Returns the text behind the entries of a waybill.
import { resolve } from 'node:path';
import { renderBlock, renderPayload } from '../../context/compose/render.ts';
import { createUsageError } from '../../contracts/errors.ts';
import { type ComposedContext, type ContextBlock, getItemKey, type WaybillItem } from '../../contracts/waybill.ts';
import { getQuotedFiles, listToolExchanges, type ToolExchange } from '../../conversation/request/describe.ts';
import { getProjectRelativePath } from '../../workspace/fs/paths.ts';
import type { ProjectLocation } from '../project/location.ts';
import type { ShownConversation } from './request-view.ts';

export interface ShownContext extends ComposedContext {
  /** Absent for a run that recorded no request, such as one of an external runner. */
  conversation?: ShownConversation;
}

/** Returns the payload, followed by the carried bodies. */
export function getWholeContent(shown: ShownContext): Uint8Array {
  const carried = listCarriedBlocks(shown).map((block) =>
    renderBlock(block, shown.conversation!.getBody(block.digest)),
  );
  return Buffer.from([...renderPayload(shown.payload), ...carried].join(''));
}

/** Returns the body of the item `id`, of a carried body, of what tools read of that file, or of the tool result `#SEQ`. */
export function getEntryContent(shown: ShownContext, location: ProjectLocation, id: string): Uint8Array {
  const { payload, conversation } = shown;
  const names = getCandidateNames(location, id);
  const item = findItem(shown, names);
  const block = item && payload.blocks.find(({ key }) => key === getItemKey(item));
  if (block) return payload.getBody(block.digest);

  if (conversation) {
    const carried = listCarriedBlocks(shown).findLast((candidate) => names.includes(candidate.id));
    if (carried) return conversation.getBody(carried.digest);
    const exchanges = listToolExchanges(conversation.ledger, conversation.messages);
    const result = exchanges.find((exchange) => id === `#${exchange.result.seq}`)?.result;
    if (result) return Buffer.from(result.text);
    const reads = exchanges.filter((exchange) =>
      getQuotedFiles(exchange.result).some(({ path }) => names.includes(path)),
    );
    if (reads.length > 0) return getReadContent(reads, conversation);
  }
  if (!item?.omission) throw createUsageError('not_in_context', `${id} is not in this context.`);
  throw createUsageError(item.omission.code, `${id} is omitted: ${item.omission.message}`, item.omission.remedy);
}

/** Returns the latest diff that the conversation holds for the item `id`. */
export function getPatchContent(shown: ShownContext, location: ProjectLocation, id: string): Uint8Array {
  const item = findItem(shown, getCandidateNames(location, id));
  const patch = shown.conversation?.ledger.placements
    .filter((placement) => placement.form === 'patch')
    .findLast(({ block }) => item && block.key === getItemKey(item) && block.digest === item.sent_digest);
  if (!patch) throw createUsageError('not_in_context', `This context holds no patch for ${id}.`);
  return shown.conversation!.getBody(patch.patch);
}

/** One read of a whole file gives the file's text. Otherwise the results are given as the model received them. */
function getReadContent(reads: ToolExchange[], conversation: ShownConversation): Uint8Array {
  const unpruned = reads.filter(({ pruned }) => !pruned);
  const results = (unpruned.length > 0 ? unpruned : reads).map(({ result }) => result);
  const texts = results.map(({ name, read, text }) =>
    read?.whole && read.text && !read.base && (results.length === 1 || name === 'write')
      ? conversation.getBody(read.text.digest)
      : Buffer.from(text.replace(/\n?$/, '\n')),
  );
  return Buffer.concat(texts);
}

function getCandidateNames({ workspace, directory }: ProjectLocation, id: string): string[] {
  return [getProjectRelativePath(workspace.root, resolve(directory, id)) ?? id, id];
}

function findItem({ waybill }: ShownContext, names: string[]): WaybillItem | undefined {
  return names
    .map((name) => waybill.items.find(({ id, path, aliases = [] }) => [id, path, ...aliases].includes(name)))
    .find((item) => item !== undefined);
}

function listCarriedBlocks({ waybill, conversation }: ShownContext): ContextBlock[] {
  const blocks = conversation?.ledger.placements.flatMap((placement) =>
    placement.form === 'notice' ? [] : placement.block,
  );
  return waybill.carried.flatMap(
    ({ id, sent_digest }) => blocks?.findLast((block) => block.id === id && block.digest === sent_digest) ?? [],
  );
}
