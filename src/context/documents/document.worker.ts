// A child process that extracts the text of one document. Decompression allocates outside the heap that a thread's
// limits cover, so the main thread watches the memory of the whole process while a second thread does the work.
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { getErrorCode } from '../../contracts/errors.ts';
import { WORKER_OPTIONS } from '../../util/worker-options.ts';
import type { ExtractionRequest, ExtractionResult } from './result.ts';

const MEMORY_CHECK_INTERVAL_MS = 20;

if (isMainThread) process.once('message', superviseExtraction);
else void extractText(workerData).then((result) => parentPort!.postMessage(result));

function superviseExtraction(request: ExtractionRequest): void {
  // A thread that is inside native code delays a normal exit.
  const terminate = (): unknown => process.kill(process.pid, 'SIGKILL');
  const report = (result: ExtractionResult): void => void process.send!(result, terminate);
  process.once('disconnect', terminate);
  setTimeout(report, request.timeoutMs, { failure: 'timeout' });
  setInterval(() => {
    if (process.memoryUsage.rss() > request.maxMemoryBytes) report({ failure: 'memory_limit' });
  }, MEMORY_CHECK_INTERVAL_MS);
  new Worker(process.argv[1]!, { ...WORKER_OPTIONS, workerData: request })
    .on('message', report)
    .on('error', (error) =>
      report({ failure: getErrorCode(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? 'memory_limit' : 'damaged' }),
    );
}

async function extractText({ format, bytes }: ExtractionRequest): Promise<ExtractionResult> {
  try {
    return await (format === 'pdf'
      ? (await import('./pdf.ts')).extractPdfText(bytes)
      : (await import('./docx.ts')).extractDocxText(bytes));
  } catch (error) {
    return { failure: error instanceof Error && error.name === 'PasswordException' ? 'encrypted' : 'damaged' };
  }
}
