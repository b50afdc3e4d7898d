// Ollama's SDK logs an unparsable line and continues, which would make a corrupt reply look complete.
import { toReadableStream } from '../transport/stream.ts';
import { createStreamEventError, ProviderError } from '../transport/provider-error.ts';

export function withLineValidation(baseFetch: typeof fetch): typeof fetch {
  return async (url, init) => {
    const { body } = await baseFetch(url, init);
    return new Response(body && toReadableStream(validateLines(body.pipeThrough(new TextDecoderStream()))));
  };
}

async function* validateLines(texts: AsyncIterable<string>): AsyncGenerator<Uint8Array> {
  let partialLine = '';
  let done = false;
  function* emitLines(lines: string[]): Generator<Uint8Array> {
    for (const line of lines.filter((text) => text.trim())) {
      const event: { error?: unknown; done?: boolean } = JSON.parse(line);
      if (event.error) throw createStreamEventError(event);
      done ||= event.done === true;
      yield Buffer.from(`${line}\n`);
    }
  }

  for await (const text of texts) {
    const lines = text.split('\n');
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() ?? '';
    yield* emitLines(lines);
  }
  yield* emitLines([partialLine]);
  if (!done) throw new ProviderError('cut', 'the stream ended before the reply was complete');
}
