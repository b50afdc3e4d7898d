// Some servers and proxies ignore `stream` and respond with one JSON value. That reply is billed, so it is used.
import type { HttpTransport } from './http-transport.ts';
import { toReadableStream } from './stream.ts';

/**
 * Wraps `transport` so that a non-streaming JSON response is converted to a stream of the events that `toEvents`
 * returns.
 */
export function withNonStreamingFallback<Body>(
  transport: HttpTransport,
  toEvents: (body: Body) => object[],
): HttpTransport {
  return {
    ...transport,
    async fetch(url, init) {
      const response = await transport.fetch(url, init);
      if (!response.body || !response.headers.get('content-type')?.includes('json')) return response;
      const texts = response.body.pipeThrough(new TextDecoderStream());
      return new Response(toReadableStream(convertToEventStream(texts, toEvents)), {
        headers: { 'content-type': 'text/event-stream' },
      });
    },
  };
}

/** Some servers label a real stream as JSON, or send no content type, so the first character determines the format. */
async function* convertToEventStream<Body>(
  texts: AsyncIterable<string>,
  toEvents: (body: Body) => object[],
): AsyncGenerator<Uint8Array> {
  let json = '';
  let isJson: boolean | undefined;
  for await (const text of texts) {
    if (text.trim()) isJson ??= /^\s*[{[]/.test(text);
    if (isJson) json += text;
    else yield Buffer.from(text);
  }
  if (!isJson) return;
  const body = JSON.parse(json);
  for (const event of body.error ? [{ ...body, type: 'error' }] : toEvents(body)) {
    yield Buffer.from(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  }
}
