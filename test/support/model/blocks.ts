import { hash } from 'node:crypto';
import { type PromptBlock, type ReceivedRequest, FakeProviderError, type WireJson } from './types.ts';

const BYTES_PER_TOKEN = 4;
const IMAGE_BYTES = 4000;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function countBlockTokens(blocks: PromptBlock[]): number {
  return Math.ceil(blocks.reduce((sum, block) => sum + getBlockBytes(block), 0) / BYTES_PER_TOKEN);
}

/**
 * Returns the hash key and token count of the prompt prefix that ends at each block. Cache markers do not affect the
 * key.
 */
export function computePrefixes(model: string, blocks: PromptBlock[]): { key: string; tokens: number }[] {
  let key = model;
  let bytes = 0;
  return blocks.map((block) => {
    key = hash('sha1', `${key}\0${block.role}\0${block.kind}\0${block.id}\0${block.signature}\0${block.text}`);
    bytes += getBlockBytes(block);
    return { key, tokens: Math.ceil(bytes / BYTES_PER_TOKEN) };
  });
}

function getBlockBytes(block: PromptBlock): number {
  return block.kind === 'image' ? IMAGE_BYTES : Buffer.byteLength(block.text) + (block.imageCount ?? 0) * IMAGE_BYTES;
}

export function createToolBlock(name: string, definition: WireJson): PromptBlock {
  const text = JSON.stringify({ ...definition, cache_control: undefined });
  return { role: 'tools', kind: 'tool', message: -1, id: name, text, marked: Boolean(definition.cache_control) };
}

/** Returns `content`, which is a string or a list of parts, as a list of parts. */
export function normalizeParts(content: WireJson): WireJson[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

export function joinPartText(content: WireJson): string {
  return normalizeParts(content)
    .flatMap((part) => part.text ?? [])
    .join('\n\n');
}

export function countImageParts(content: WireJson): number {
  return normalizeParts(content).filter((part) => part.type?.includes('image')).length;
}

export function buildPlainTextView(
  blocks: PromptBlock[],
): Pick<ReceivedRequest, 'system' | 'tools' | 'messages' | 'text' | 'images'> {
  const groups: { role: string; message: number; texts: string[] }[] = [];
  for (const { role, kind, message, text } of blocks) {
    if (role === 'tools' || role === 'system') continue;
    const last = groups.at(-1);
    if (kind === 'result' || last?.role !== role || last.message !== message) groups.push({ role, message, texts: [] });
    if (text && (kind === 'text' || kind === 'result')) groups.at(-1)?.texts.push(text);
  }
  const messages = groups.map(({ role, texts }) => ({ role, text: texts.join('\n\n') }));
  return {
    system: joinPartText(blocks.filter((block) => block.role === 'system')),
    tools: blocks.filter((block) => block.kind === 'tool').map((block) => block.id ?? ''),
    messages,
    text: joinPartText(messages),
    images: blocks.reduce((count, block) => count + (block.kind === 'image' ? 1 : (block.imageCount ?? 0)), 0),
  };
}

/** Throws unless every tool call has a result before the conversation continues, and every result matches a call. */
export function validateToolCallPairing(blocks: PromptBlock[]): void {
  const pendingCallIds: (string | undefined)[] = [];
  let previousWasResult = false;
  for (const block of blocks) {
    if (block.kind === 'result') {
      assertValidRequest(
        pendingCallIds.includes(block.id),
        `The tool result ${block.id} matches no call in the preceding message.`,
      );
      pendingCallIds.splice(pendingCallIds.indexOf(block.id), 1);
    } else if (previousWasResult || block.role === 'user') {
      assertValidRequest(
        pendingCallIds.length === 0,
        `The tool call ${pendingCallIds[0]} has no result directly after it.`,
      );
    }
    if (block.kind === 'call') pendingCallIds.push(block.id);
    previousWasResult = block.kind === 'result';
  }
  assertValidRequest(
    pendingCallIds.length === 0,
    `The tool call ${pendingCallIds[0]} has no result directly after it.`,
  );
}

export function assertValidRequest(condition: unknown, message: string): void {
  if (!condition) throw new FakeProviderError(message);
}

export function isObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Splits `text` into two deltas, so that a client has to join them. */
export function splitInHalf(text: string | undefined): string[] {
  const characters = [...(text ?? '')];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean);
}

export function serializeEvent(event: WireJson): string {
  return typeof event === 'string' ? event : JSON.stringify(event);
}

export function formatDataFrame(event: WireJson): string {
  return `data: ${serializeEvent(event)}\n\n`;
}

export function formatNamedFrame(event: WireJson): string {
  return `event: ${event.type ?? 'error'}\n${formatDataFrame(event)}`;
}
