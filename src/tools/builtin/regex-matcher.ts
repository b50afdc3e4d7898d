// A regular expression can backtrack for hours. Running it in a worker lets it be terminated without blocking other
// runs.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { createOperationError } from '../../contracts/errors.ts';
import { WORKER_OPTIONS } from '../../util/worker-options.ts';

const BATCH_TIMEOUT_MS = 2000;
const WORKER_SOURCE = `const { parentPort } = require('node:worker_threads');
const toText = (text) => typeof text === 'string' ? text : Buffer.from(text.buffer, text.byteOffset, text.length).toString().replace(/^\\ufeff/, '');
parentPort.on('message', ({ pattern, texts }) => parentPort.postMessage(texts.map((text) => toText(text).search(pattern))));`;

export interface RegexMatcher {
  /**
   * Starts searching each of `texts`, a string or UTF-8 bytes, for `pattern`. The returned function resolves to each
   * match offset, or -1, and must be called before the next search. The buffers in `transferList` are transferred to
   * the worker, not copied.
   */
  search(pattern: RegExp, texts: (string | Uint8Array)[], transferList?: ArrayBuffer[]): () => Promise<number[]>;
  close(): void;
}

export function startRegexMatcher(signal: AbortSignal): RegexMatcher {
  const worker = new Worker(WORKER_SOURCE, { eval: true, ...WORKER_OPTIONS });
  return {
    search(pattern, texts, transferList = []) {
      const timeoutController = new AbortController();
      const reply = once(worker, 'message', { signal: AbortSignal.any([signal, timeoutController.signal]) });
      // The run may be cancelled before the caller awaits the reply.
      reply.catch(() => {});
      worker.postMessage({ pattern, texts }, transferList);
      return async () => {
        const timer = setTimeout(() => timeoutController.abort(), BATCH_TIMEOUT_MS);
        try {
          return (await reply)[0];
        } catch (error) {
          if (!timeoutController.signal.aborted) throw error;
          throw createOperationError(
            'slow_pattern',
            'The search was stopped: the pattern backtracks too much.',
            'Avoid nested repeats such as (a+)+.',
          );
        } finally {
          clearTimeout(timer);
        }
      };
    },
    close: () => void worker.terminate(),
  };
}
