import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { MARKDOWN_SECTION } from '../markdown-sample.ts';

const INITIAL_CHARS = 50_000;
const CHUNK_INTERVAL_MS = 10;

/**
 * Starts an `openai-chat` server whose reply never ends: `INITIAL_CHARS` of Markdown at once, the word STREAMING, and
 * then one section every `CHUNK_INTERVAL_MS`.
 */
export async function startStreamingModel(): Promise<{ baseUrl: string } & Disposable> {
  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    const sendText = (content: string): void =>
      void response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    sendText(`${MARKDOWN_SECTION.repeat(INITIAL_CHARS / MARKDOWN_SECTION.length)}STREAMING\n\n`);
    const timer = setInterval(() => sendText(MARKDOWN_SECTION), CHUNK_INTERVAL_MS);
    response.on('close', () => clearInterval(timer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { baseUrl: `http://127.0.0.1:${port}/v1`, [Symbol.dispose]: () => void server.close() };
}
