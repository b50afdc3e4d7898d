// Builds a candidate's item and block from the same values, so that they are always consistent.
import {
  getItemKey,
  type ContextBlock,
  type Digest,
  type Encoding,
  type WaybillItem,
  type Omission,
} from '../../contracts/waybill.ts';
import type { Candidate } from '../selection/candidate.ts';
import type { DeriveResult } from './derive.ts';
import type { MissingPart, RenderedView } from './view-spec.ts';
import { createFrame, type Frame } from '../compose/render.ts';

export interface ContentSize {
  tokens: number;
  bytes: number;
}

export interface PreparedItem {
  candidate: Candidate;
  item: WaybillItem;
  /** Null for an omitted item. */
  content: { block: ContextBlock; body: Uint8Array; frame: Frame } | null;
  /** The size of the body including its frame. */
  cost: ContentSize;
  absent: MissingPart[];
}

/** Metadata obtained by reading a source. */
interface SourceInfo {
  digest: Digest | null;
  size: number | null;
  encoding: Encoding | null;
}

export function getCandidateRole({ kind }: Candidate): ContextBlock['role'] {
  return kind === 'rule' || kind === 'skill' || kind === 'note' ? 'instructions' : 'data';
}

export function createIncludedItem(
  candidate: Candidate,
  sourceInfo: SourceInfo,
  { view, body, lines }: RenderedView,
  derived: Exclude<DeriveResult, { omission: Omission }>,
  mediaType: string | null,
): PreparedItem {
  const { kind, id, path, also, injection, transient } = candidate;
  const digest = derived.digest ?? sourceInfo.digest!;
  const item = createBaseItem(candidate, sourceInfo, derived.remark);
  // An injection's stored body is sent whole, but may itself be a view.
  item.view = injection?.view ?? view;
  item.status = item.view === 'full' || item.view === 'image' ? 'included' : 'partial';
  item.lines = item.view === 'cells' ? [] : lines;
  item.sent_digest = digest;
  item.sent_bytes = body.length;
  item.tokens = derived.tokens;
  item.delivery = 'sent';

  const block: ContextBlock = {
    key: getItemKey(item),
    kind,
    id,
    role: getCandidateRole(candidate),
    view: item.view,
    lines: item.lines,
    digest,
    source_digest: item.source_digest,
    tokens: item.tokens,
  };
  if (path !== undefined) block.path = path;
  if (also) block.also = also;
  if (mediaType) block.media_type = mediaType;
  if (injection) block.message = injection.message;
  if (transient) block.transient = true;

  const blockFrame = createFrame(block);
  const cost = {
    tokens: item.tokens + derived.frameTokens,
    bytes: body.length + Buffer.byteLength(blockFrame.open) + blockFrame.close.length,
  };
  return { candidate, item, content: { block, body, frame: blockFrame }, cost, absent: derived.absent ?? [] };
}

export function createOmittedItem(candidate: Candidate, omission: Omission, sourceInfo?: SourceInfo): PreparedItem {
  const encoding: Encoding | null =
    omission.code === 'too_large'
      ? { charset: null, confidence: 'none', bom: false, truncated: false, replacements: 0, failure: 'size_bomb' }
      : null;
  const item = createBaseItem(candidate, sourceInfo ?? { digest: null, size: candidate.source.size ?? null, encoding });
  item.omission = omission;
  return { candidate, item, content: null, cost: { tokens: 0, bytes: 0 }, absent: [] };
}

function createBaseItem(candidate: Candidate, sourceInfo: SourceInfo, viewRemark?: string): WaybillItem {
  const { kind, id, reasons, viewRequest: want, aliases, path, injection, document } = candidate;
  const item: WaybillItem = {
    kind,
    id,
    reasons,
    status: 'omitted',
    view: want.whole ?? 'range',
    lines: [],
    source_digest: injection ? injection.source_digest : (document?.digest ?? sourceInfo.digest),
    source_bytes: injection ? injection.source_bytes : (document?.size ?? sourceInfo.size),
    sent_digest: null,
    sent_bytes: 0,
    tokens: 0,
    encoding: injection ? injection.encoding : sourceInfo.encoding,
    delivery: null,
    cache: 'unknown',
    drift: 'same',
    omission: null,
  };
  if (aliases) item.aliases = aliases;
  if (viewRemark || candidate.remark) item.remark = [viewRemark, candidate.remark].filter(Boolean).join(' ');
  if (path !== undefined) item.path = path;
  return item;
}
