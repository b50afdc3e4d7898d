// Assembles prepared candidates into their sending order, items, payload and waybill.
import { createHash } from 'node:crypto';
import type { Blocker, Digest, WaybillItem, Payload, Waybill, Workspace } from '../../contracts/waybill.ts';
import { createNoteCandidate, type Candidate } from '../selection/candidate.ts';
import type { ComposeInput } from './input.ts';
import { refreshDrift } from './drift.ts';
import type { CandidatePreparer } from '../derive/prepare.ts';
import { createOmittedItem, getCandidateRole, type ContentSize, type PreparedItem } from '../derive/prepared.ts';
import { TOKENIZER } from '../tokenizer/count-tokens.ts';

/** The omission notice that is sent to the model. */
export interface OmissionNotice extends ContentSize {
  text: string;
}

const INSTRUCTION_ORDER = ['agent', 'rule', 'skill_list', 'note', 'skill'];

/** Sorts instructions from general to specific, then files by path, so that the order of pinning has no effect. */
export function sortInSendingOrder<T>(entries: T[], getCandidate: (entry: T) => Candidate): T[] {
  const getRank = (entry: T): number => INSTRUCTION_ORDER.indexOf(getCandidate(entry).reasons[0]!);
  const [instructions, data]: [T[], T[]] = [[], []];
  for (const entry of entries) (getCandidateRole(getCandidate(entry)) === 'data' ? data : instructions).push(entry);
  return instructions
    .sort((a, b) => getRank(a) - getRank(b))
    .concat(data.sort((a, b) => (getCandidate(a).id < getCandidate(b).id ? -1 : 1)));
}

/**
 * Builds the waybill items for `results`. A range or symbol that is missing from a sent file becomes a separate omitted
 * item.
 */
export function buildWaybillItems(workspace: Workspace, results: PreparedItem[]): WaybillItem[] {
  const items: WaybillItem[] = [];
  for (const { item, absent, candidate } of results) {
    items.push(item.kind === 'injection' ? refreshDrift(workspace, [item])[0]! : item);
    for (const { suffix, omission } of absent) {
      const { kind, id, reasons, source } = candidate;
      const viewRequest = { whole: null, ranges: [], symbols: [] };
      items.push(createOmittedItem({ kind, id: id + suffix, reasons, source, viewRequest }, omission).item);
    }
  }
  return items;
}

/** Measures the notice `text` by preparing it as a note, which reuses the cache and the background thread. */
export async function measureNotice(text: string, preparer: CandidatePreparer): Promise<OmissionNotice> {
  const tokens = text === '' ? 0 : (await preparer.prepare(createNoteCandidate('omissions', 'note', text))).item.tokens;
  return { text, tokens, bytes: Buffer.byteLength(text) };
}

export function buildPayload(results: PreparedItem[], omissions: string): Payload {
  const contents = results.flatMap(({ content }) => content ?? []);
  const bodies = new Map(contents.map(({ block, body }) => [block.digest, body]));
  return {
    blocks: contents.map(({ block }) => block),
    omissions,
    getBody(digest) {
      const body = bodies.get(digest);
      if (!body) throw new Error(`The payload has no body with the digest ${digest}.`);
      return body;
    },
  };
}

export interface WaybillBuilder {
  /** Adds the next `results`, in sending order. */
  add(this: void, results: PreparedItem[]): void;
  build(parts: { items: WaybillItem[]; notice: OmissionNotice; blockers: Blocker[]; remarks: string[] }): Waybill;
}

/** Creates a builder that accumulates the digest and size of a payload. */
export function createWaybillBuilder({ scope, mode, limit }: ComposeInput): WaybillBuilder {
  const hash = createHash('sha256');
  let [tokens, bytes] = [0, 0];
  return {
    add(results) {
      let text = '';
      for (const { content, cost } of results) {
        // Each body is represented by its digest, which avoids hashing its bytes twice.
        if (content) text += content.frame.open + content.block.digest;
        tokens += cost.tokens;
        bytes += cost.bytes;
      }
      hash.update(text);
    },
    build: ({ items, notice, blockers, remarks }) => ({
      label: 'preview',
      digest: `sha256:${hash.update(notice.text).digest('hex')}` satisfies Digest,
      workspace: scope.workspace,
      mode,
      blockers,
      carried: [],
      budget: {
        limit_tokens: limit.tokens,
        used_tokens: tokens + notice.tokens,
        used_bytes: bytes + notice.bytes,
        tokenizer: TOKENIZER,
      },
      items,
      remarks,
    }),
  };
}
