import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { ToolImage } from '../../contracts/messages.ts';
import type { Conversation } from '../../contracts/runner.ts';
import { storeResultImage } from '../result-images.ts';

const MAX_RESULT_IMAGES = 8;

/** Converts a call's result to text, with secrets not yet masked, and stored images. */
export async function convertCallResult(
  { content, structuredContent }: CallToolResult,
  conversation: Pick<Conversation, 'storeBody'>,
): Promise<{ text: string; images: ToolImage[] }> {
  const images: ToolImage[] = [];
  async function addImage(base64: string): Promise<string> {
    if (images.length >= MAX_RESULT_IMAGES) return `[image left out: a result has at most ${MAX_RESULT_IMAGES}]`;
    const image = await storeResultImage(conversation, Buffer.from(base64, 'base64'));
    return 'problem' in image ? `[image left out: it ${image.problem}]` : `[image ${images.push(image)}]`;
  }

  const lines: string[] = [];
  for (const part of content) {
    if (part.type === 'text') lines.push(part.text);
    else if (part.type === 'image') lines.push(await addImage(part.data));
    else if (part.type === 'resource_link') lines.push(`[link: ${part.uri}]`);
    else if (part.type === 'resource' && 'text' in part.resource) lines.push(part.resource.text);
    else if (part.type === 'resource' && 'blob' in part.resource && part.resource.mimeType?.startsWith('image/'))
      lines.push(await addImage(part.resource.blob));
    else lines.push(`[${part.type} left out: only text and images are passed on]`);
  }
  // Most servers repeat their structured content as JSON text.
  if (structuredContent !== undefined && !lines.some((line) => isJsonTextOf(line, structuredContent)))
    lines.push(JSON.stringify(structuredContent));
  return { text: lines.join('\n'), images };
}

function isJsonTextOf(text: string, value: unknown): boolean {
  // Python's servers wrap a plain return value in `result`.
  if (isDeepStrictEqual(value, { result: text })) return true;
  try {
    return isDeepStrictEqual(JSON.parse(text), value);
  } catch {
    return false;
  }
}
