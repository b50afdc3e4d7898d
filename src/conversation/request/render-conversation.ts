import type { Ledger, Placement } from '../../contracts/ledger.ts';
import type { AssistantPart, Message } from '../../contracts/messages.ts';
import type { ModelMessage, ModelRequest, ToolCallResult, UserPart } from '../../contracts/model.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { quoteString } from '../../context/compose/render.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { getVisibleParts } from './redaction.ts';
import { isSeqInRanges, groupResultsByCaller, type ToolMessage } from '../ledger/history.ts';
import { formatPlaceholder, SKILL_TOOL } from '../pruning/state.ts';
import { formatSystemNote } from './system-note.ts';
import { renderPlacement } from './render-placement.ts';
import { estimatePlacementTokens } from './size.ts';

type ResultContent = Pick<ToolCallResult, 'text' | 'images'>;
type BodyLookup = (digest: Digest) => Uint8Array;

const REMOVED_MESSAGE = formatSystemNote('A message was removed here.');
const REMOVED_RESULT = formatSystemNote('This result was removed.');

/** Renders the messages of a request. Deterministic: equal ledgers, messages and bodies produce identical bytes. */
export function renderConversation(
  ledger: Ledger,
  messages: Message[],
  getBody: BodyLookup,
): Pick<ModelRequest, 'messages' | 'context' | 'clearing'> {
  const head = ledger.placements.filter((placement) => placement.before === 0);
  const rendered: ModelMessage[] = [];
  // Each head item is a separate part, so moving a boundary changes no bytes.
  if (head.length > 0)
    rendered.push({ role: 'user', parts: head.flatMap((placement) => renderHeadParts(placement, getBody)) });

  let nextIndex = head.length;
  let parts: UserPart[] = messages.filter((message) => message.role === 'summary').map(toUserPart);
  const appendPlacementsUpTo = (seq: number): void => {
    const start = nextIndex;
    while (nextIndex < ledger.placements.length && ledger.placements[nextIndex]!.before <= seq) nextIndex++;
    parts = parts.concat(renderMergedParts(ledger.placements.slice(start, nextIndex), getBody));
  };
  const endUserTurn = (): void => {
    if (parts.length > 0) rendered.push({ role: 'user', parts });
    parts = [];
  };

  const results = groupResultsByCaller(messages);
  const [retired, pruned] = [new Set(ledger.retired), new Set(ledger.pruned)];
  const renderResult = (result: ToolMessage): ResultContent => {
    if (retired.has(result.seq)) return { text: formatRetiredResult(result) };
    if (pruned.has(result.seq)) return { text: formatPlaceholder(result) };
    const images = result.images?.map(({ digest, media_type }) => ({
      mediaType: media_type,
      base64: decodeUtf8(getBody(digest)),
    }));
    return { text: result.text, ...(images && { images }) };
  };
  for (const message of messages) {
    if (message.role === 'tool' || message.role === 'summary') continue;
    appendPlacementsUpTo(message.seq);
    if (message.role !== 'assistant') {
      parts.push(toUserPart(message));
      if (message.role === 'user') endUserTurn();
      continue;
    }

    const toolResults = results.get(message.seq);
    const visibleParts = getVisibleParts(message, toolResults, retired);
    const reply = isSeqInRanges(ledger.stripped, message.seq) ? removeReasoningParts(visibleParts) : visibleParts;
    if (reply.length === 0) continue;
    const needsPrompt = parts.length === 0 && (rendered.at(-1)?.role ?? 'assistant') === 'assistant';
    if (needsPrompt) parts.push({ type: 'text', text: REMOVED_MESSAGE });
    endUserTurn();
    if (toolResults?.some(({ seq }) => ledger.batchStarts?.includes(seq))) markBoundary(rendered.at(-1));
    rendered.push({ role: 'assistant', parts: reply, origin: message.origin });
    if (toolResults) rendered.push(buildToolMessage(reply, toolResults, renderResult));
  }
  appendPlacementsUpTo(Infinity);
  endUserTurn();
  return { messages: rendered, context: buildRequestContext(head), ...buildClearing(ledger, messages) };
}

function markBoundary(message: ModelMessage | undefined): void {
  if (message?.role === 'user') message.parts.at(-1)!.boundary = true;
  if (message?.role === 'tool') message.results.at(-1)!.boundary = true;
}

/** Counts the calls after the last cleared result. The count grows with each call, so the cleared prefix is stable. */
function buildClearing({ cleared = [] }: Ledger, messages: Message[]): Pick<ModelRequest, 'clearing'> {
  const lastCleared = messages.find(({ seq }) => seq === cleared.at(-1));
  if (lastCleared?.role !== 'tool') return {};
  const calls = messages.flatMap(({ seq, ...message }) =>
    message.role === 'assistant' ? message.parts.flatMap((part) => (part.type === 'call' ? { ...part, seq } : [])) : [],
  );
  const clearedCount = calls.findLastIndex(({ id, seq }) => id === lastCleared.call && seq < lastCleared.seq) + 1;
  const hasSkill = calls.slice(0, clearedCount).some(({ name }) => name === SKILL_TOOL);
  return { clearing: { keep: calls.length - clearedCount, excludeTools: hasSkill ? [SKILL_TOOL] : [] } };
}

function toUserPart(message: Extract<Message, { role: 'user' | 'context' | 'summary' }>): UserPart {
  return { type: 'text', text: formatMessageText(message) };
}

function formatMessageText(message: Extract<Message, { role: 'user' | 'context' | 'summary' }>): string {
  switch (message.role) {
    case 'context':
      return `${formatSystemNote(`The user injected ${quoteString(message.file.path)} here. See the block with that path.`)}\n`;
    case 'summary':
      return `${formatSystemNote('This summary stands for the discussion so far, and for any work already done on the request after it.')}\n${message.text}\n`;
    case 'user':
      return message.source ? `${formatRelayNote(message.source)}\n${message.text}` : message.text;
  }
}

/** Returns the note that tells the model where a relayed message came from. */
export function formatRelayNote(source: { thread: string; title: string }): string {
  const from = source.thread ? `thread ${source.thread} (${quoteString(source.title)})` : quoteString(source.title);
  return formatSystemNote(`The next message was relayed from ${from}.`);
}

function renderHeadParts(placement: Placement, getBody: BodyLookup): UserPart[] {
  const parts = renderPlacement(placement, getBody);
  if (placement.form === 'body' && placement.boundary) parts.at(-1)!.boundary = true;
  return parts;
}

/**
 * Renders `placements` in as few parts as possible, because providers look back only a limited number of parts for a
 * cached prefix.
 */
function renderMergedParts(placements: Placement[], getBody: BodyLookup): UserPart[] {
  const parts: UserPart[] = [];
  for (const part of placements.flatMap((placement) => renderPlacement(placement, getBody))) {
    const last = parts.at(-1);
    if (last?.type === 'text' && part.type === 'text') last.text += part.text;
    else parts.push(part);
  }
  return parts;
}

function removeReasoningParts(parts: AssistantPart[]): AssistantPart[] {
  return parts.filter((part) => part.type !== 'reasoning').map((part) => ({ ...part, state: undefined }));
}

function buildToolMessage(
  reply: AssistantPart[],
  toolResults: ToolMessage[],
  renderResult: (result: ToolMessage) => ResultContent,
): ModelMessage {
  const unmatched = [...toolResults];
  const results = reply
    .filter((part) => part.type === 'call')
    .map(({ id, name }) => {
      const index = unmatched.findIndex((toolResult) => toolResult.call === id);
      const [toolResult] = index === -1 ? [] : unmatched.splice(index, 1);
      if (!toolResult) return { call: id, name, text: REMOVED_RESULT, failed: false };
      return {
        call: id,
        name,
        ...renderResult(toolResult),
        failed: toolResult.failed,
      };
    });
  return { role: 'tool', results };
}

function formatRetiredResult({ read, name, text }: ToolMessage): string {
  if (!read) return REMOVED_RESULT;
  if (name === 'write') return `${text}\n${formatSystemNote('Its content was since taken out of the call.')}`;
  return formatSystemNote(
    `The text of ${quoteString(read.path)} was taken out here. Use its block if there is one, or read it again.`,
  );
}

function buildRequestContext(head: Placement[]): ModelRequest['context'] {
  if (head.length === 0) return null;
  const items: Record<string, Digest> = {};
  let tokens = 0;
  for (const placement of head) {
    if (placement.form === 'body') items[placement.block.key] = placement.block.digest;
    tokens += estimatePlacementTokens(placement);
  }
  return { items, tokens };
}
