import type { OmissionCode } from './error-codes/context.ts';
import type { Problem } from './errors.ts';
import type { EffortStatus } from './effort.ts';
import type { Mode } from './mode.ts';

/** `sha256:` and 64 hex digits. */
export type Digest = string;

/** The first and last line, 1-based. */
export type LineRange = [number, number];

export type ItemKind = 'file' | 'rule' | 'skill' | 'note' | 'attachment' | 'injection' | 'map';
export type SelectionReason =
  | 'map'
  | 'pin'
  | 'tracked'
  | 'attachment'
  | 'injection'
  | 'rule'
  | 'skill'
  | 'skill_list'
  | 'note'
  | 'agent';
export type View = 'full' | 'range' | 'skeleton' | 'outline' | 'cells' | 'extracted' | 'image';
export type DeliveryStatus = 'sent' | 'held' | 'patched' | 'resent' | 'native';
export type CacheState = 'cached' | 'likely' | 'cold' | 'unknown';
export type DriftStatus = 'same' | 'changed' | 'missing';

export interface Omission extends Problem {
  code: OmissionCode;
  remedy: string;
}

export interface Blocker extends Problem {
  remedy: string;
}

export type EncodingFailure =
  | 'malformed_bom'
  | 'ambiguous_legacy'
  | 'binary_signature'
  | 'control_heavy'
  | 'size_bomb'
  | 'undecodable';

/** How a file's bytes were decoded. It contains none of the text. */
export interface Encoding {
  charset: string | null;
  confidence: 'exact' | 'declared' | 'detected' | 'none';
  bom: boolean;
  truncated: boolean;
  replacements: number;
  failure?: EncodingFailure;
}

export interface WaybillItem {
  kind: ItemKind;
  /** A project-relative path, a note's id, a skill's name, or `upload://…` for bytes from outside the workspace. */
  id: string;
  reasons: SelectionReason[];
  status: 'included' | 'partial' | 'omitted';
  view: View;
  /** The source lines that are shown. */
  lines: LineRange[];
  source_digest: Digest | null;
  source_bytes: number | null;
  sent_digest: Digest | null;
  sent_bytes: number;
  tokens: number;
  encoding: Encoding | null;
  /** Null for an omitted item. */
  delivery: DeliveryStatus | null;
  cache: CacheState;
  drift: DriftStatus;
  omission: Omission | null;
  /** Other paths that resolve to this item. */
  aliases?: string[];
  /** Additional information for the user, such as why a file was sent in full when a skeleton was requested. */
  remark?: string;
  /** The credentials that are sent in this item because the user allowed them. */
  allowed_findings?: { rule: string; line: number }[];
  /** The file that a skill was read from. */
  path?: string;
}

/** A body that is still in the conversation but is not part of this run's payload. */
export interface CarriedItem {
  kind: ItemKind;
  id: string;
  sent_digest: Digest;
  tokens: number;
  reason: 'attachment' | 'ended_skill' | 'dropped' | 'replaced';
}

export interface Workspace {
  /** The project's own checkout, as a real path. */
  origin: string;
  /** The directory that runs execute in, as a real path. */
  root: string;
  kind: 'checkout' | 'worktree';
}

/** The content-free description of one composed context. */
export interface Waybill {
  label: 'preview' | 'admitted';
  digest: Digest;
  workspace: Workspace;
  mode: Mode;
  /** Absent in a waybill that no runner receives, and in one stored in format 1. */
  effort?: EffortStatus;
  blockers: Blocker[];
  carried: CarriedItem[];
  budget: { limit_tokens: number | null; used_tokens: number; used_bytes: number; tokenizer: string };
  items: WaybillItem[];
  /** Remarks about the whole context, such as what an external runner loads that Waybill cannot inspect. */
  remarks: string[];
  /** These three describe one request of the builtin runner. They are derived when the waybill is shown. */
  reads?: RequestRead[];
  results?: RequestResult[];
  request?: RequestSize & { number?: number; count?: number; reported_tokens?: number | null };
}

/** A tool result in a request. */
export interface RequestResult {
  /** The `seq` of the result. */
  message: number;
  tool: string;
  /** The path, pattern or command of the call. */
  subject: string;
  /** The estimated tokens of the whole result, even if it is pruned. */
  tokens: number;
  pruned: boolean;
}

/** The lines of one file that a tool result quotes. */
export interface RequestRead extends Omit<RequestResult, 'subject'> {
  path: string;
  lines: LineRange[];
  source_digest: Digest | null;
}

/** Waybill's estimate of a request. `context_tokens` includes carried bodies, patches and notices. */
export interface RequestSize {
  system_tokens: number;
  tools_tokens: number;
  context_tokens: number;
  history_tokens: number;
  total_tokens: number;
  window_tokens: number | null;
}

/** One item as the model receives it, without its body. */
export interface ContextBlock {
  /** From `getItemKey`. A conversation contains one body for each key. */
  key: string;
  kind: ItemKind;
  id: string;
  /** Rules, skills and notes are instructions. Files are data. */
  role: 'instructions' | 'data';
  view: View;
  lines: LineRange[];
  /** The digest of the body. */
  digest: Digest;
  source_digest: Digest | null;
  tokens: number;
  /** The file that a skill was read from. */
  path?: string;
  /** Identical copies of a rule in other directories, to which this body also applies. */
  also?: string[];
  /** Set for an image. */
  media_type?: string;
  /** For an injection, the `seq` of its message. */
  message?: number;
  /** Set when the block belongs to one run: a named skill, or a file that is only attached. */
  transient?: true;
}

/** The text that a waybill describes. */
export interface Payload {
  /** In sending order. */
  blocks: ContextBlock[];
  /** The omission notice for the model, or an empty string. */
  omissions: string;
  /** Returns the UTF-8 text or image bytes with this `digest`. */
  getBody(digest: Digest): Uint8Array;
}

export interface ComposedContext {
  waybill: Waybill;
  payload: Payload;
}

/** Returns the deduplication key of `item`. A file has one key, however it was selected. */
export function getItemKey(item: Pick<WaybillItem, 'kind' | 'id'>): string {
  return `${item.kind === 'note' || item.kind === 'skill' || item.kind === 'map' ? item.kind : 'file'}:${item.id}`;
}

const AUTOMATIC_REASONS: readonly SelectionReason[] = ['tracked', 'skill_list', 'map'];

/**
 * Returns whether `item` was selected explicitly or is an applicable rule, as opposed to automatic context that fills
 * the remaining budget.
 */
export function isExplicitItem(item: Pick<WaybillItem, 'reasons'>): boolean {
  return item.reasons.some((reason) => !AUTOMATIC_REASONS.includes(reason));
}

/**
 * Returns whether the user requested `omission`. Such an omission is listed, but causes no warning or strict-mode
 * failure.
 */
export function isUserExcluded(omission: Pick<Omission, 'code'> | null): boolean {
  return omission?.code === 'dropped' || omission?.code === 'not_aggregated' || omission?.code === 'generated';
}

/** The failure variant of the result of reading or resolving a file. */
export interface OmittedResult {
  ok: false;
  omission: Omission;
}

export function createOmittedResult(code: OmissionCode, message: string, remedy: string): OmittedResult {
  return { ok: false, omission: { code, message, remedy } };
}

/** No project-relative path contains `//`, so an ID with this prefix cannot collide with one. */
export const UPLOAD_PREFIX = 'upload://';

/** The prefix of the path of a personal rule, skill or command. The rest is relative to `WAYBILL_HOME`. */
export const HOME_PREFIX = 'home://';

/** The id of the item that lists the skills a model may load. */
export const SKILL_LIST_ID = '(list)';

/** The id of the item that names the best files for a thread's first message. */
export const MAP_ID = '(map)';

/** Returns the path of the project file that `item` was read from, or null if there is none. */
export function getItemPath(item: Pick<WaybillItem, 'kind' | 'id' | 'path'>): string | null {
  if ((item.path ?? item.id).startsWith(HOME_PREFIX)) return null;
  if (item.kind === 'skill' || item.kind === 'note' || item.kind === 'map') return item.path ?? null;
  return item.id.startsWith(UPLOAD_PREFIX) ? null : item.id;
}
