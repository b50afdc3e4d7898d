import type { ToolImage } from '../contracts/messages.ts';
import type { Conversation } from '../contracts/runner.ts';
import { inspectImage } from '../context/tokenizer/images.ts';

/** Stores an image of a tool result. Returns the reason instead, as a predicate, if no provider would accept it. */
export async function storeResultImage(
  conversation: Pick<Conversation, 'storeBody'>,
  bytes: Buffer,
): Promise<ToolImage | { problem: string }> {
  const image = await inspectImage(bytes);
  if ('problem' in image) return image;
  return {
    digest: conversation.storeBody(bytes.toString('base64')),
    media_type: image.mediaType,
    tokens: image.tokens,
  };
}
