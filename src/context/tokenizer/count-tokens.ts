import { yieldToEventLoop } from '../../util/event-loop.ts';

export const TOKENIZER = 'o200k_base';

let counter: Promise<typeof import('./counter.ts')> | undefined;

/** Counts `o200k_base` tokens, periodically yielding to the event loop. The tokenizer loads on the first call. */
export async function countTokens(text: string | Uint8Array): Promise<number> {
  if (text.length === 0) return 0;
  const { countChunkTokens } = await (counter ??= import('./counter.ts'));
  const bytes = typeof text === 'string' ? Buffer.from(text) : Buffer.from(text.buffer, text.byteOffset, text.length);
  let total = 0;
  for (let start = 0; start < bytes.length;) {
    const { tokens, end } = countChunkTokens(bytes, start);
    total += tokens;
    start = end;
    await yieldToEventLoop();
  }
  return total;
}
