import { ReadableStream as NodeStream } from 'node:stream/web';

/** Wraps `ReadableStream.from` so that it also type-checks with the DOM types, which lack it. */
export function toReadableStream(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  return NodeStream.from(chunks) as unknown as ReadableStream<Uint8Array>;
}
