import { fork } from 'node:child_process';
import { LIMITS } from '../../contracts/limits.ts';
import { formatBytes, formatPlural } from '../../contracts/text/format.ts';
import type { Digest, Omission } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { getDistPath, SAFE_WORKING_DIRECTORY } from '../../util/installation.ts';
import { readResolvedFile } from '../../workspace/fs/read.ts';
import { startsWithMagic } from '../../workspace/text/charset/signatures.ts';
import { createInMemorySource, type Candidate } from '../selection/candidate.ts';
import type { ExtractionFailure, ExtractionRequest, ExtractionResult } from './result.ts';

/** Word saves an encrypted `.docx` as a compound file instead of a ZIP archive. */
const COMPOUND_FILE_MAGIC = '\xd0\xcf\x11\xe0';
const MAX_RECENT_RESULTS = 16;
const SPLIT_REMEDY = 'Save the pages that matter as a smaller document, or as text.';

const FAILURES: Record<ExtractionFailure, [Omission['code'], cause: string, remedy: string]> = {
  encrypted: ['unsupported', 'is encrypted', 'Save a copy without a password.'],
  no_text: ['unsupported', 'has no text, so it is probably scanned', 'Run OCR on it, or attach its pages as images.'],
  damaged: ['unreadable', 'is damaged, or is not the kind of document that its name says', 'Export it again.'],
  text_limit: ['too_large', `has more than ${formatBytes(LIMITS.fileOnDiskBytes)} of text`, SPLIT_REMEDY],
  memory_limit: [
    'too_large',
    `needs more than ${formatBytes(LIMITS.documentMemoryBytes)} of memory to read`,
    SPLIT_REMEDY,
  ],
  timeout: ['too_large', `could not be read within ${LIMITS.documentTimeoutMs / 1000} seconds`, SPLIT_REMEDY],
};

/** The derived cache holds no text, and the workbench composes again at each change of a draft. */
const recentResults = new Map<Digest, Promise<ExtractionResult>>();

/**
 * Replaces the source of a PDF or Word `candidate` with its text, or with the reason why it has none. Returns any other
 * candidate unchanged.
 */
export async function extractDocument(candidate: Candidate): Promise<Candidate> {
  const { id, source } = candidate;
  const file = source.ok && !('bytes' in source) ? readResolvedFile(source) : source;
  if (!file.ok) return candidate;
  const { bytes } = file;
  const format = startsWithMagic(bytes, '%PDF-') ? 'pdf' : startsWithMagic(bytes, 'PK') ? 'docx' : null;
  if (!format && !startsWithMagic(bytes, COMPOUND_FILE_MAGIC)) return candidate;

  const document = { digest: computeDigest(bytes), size: bytes.length };
  const result: ExtractionResult = format
    ? await recentResults.getOrInsertComputed(document.digest, () =>
        runExtraction({
          format,
          bytes,
          timeoutMs: LIMITS.documentTimeoutMs,
          maxMemoryBytes: LIMITS.documentMemoryBytes,
        }),
      )
    : { failure: 'encrypted' };
  if (recentResults.size > MAX_RECENT_RESULTS) recentResults.delete(recentResults.keys().next().value!);
  if ('failure' in result) {
    const [code, cause, remedy] = FAILURES[result.failure];
    return {
      ...candidate,
      document,
      source: { ok: false, path: id, omission: { code, message: `${id} ${cause}.`, remedy } },
    };
  }
  const emptyPages = result.emptyPageCount
    ? ` It has ${formatPlural(result.emptyPageCount, 'page')} with no text.`
    : '';
  const remark = `Its text was extracted, without images or layout.${emptyPages}`;
  return { ...candidate, document, remark, source: createInMemorySource(Buffer.from(result.text)) };
}

/** Runs the extraction in a child process, which enforces the limits of `request`. */
export function runExtraction(request: ExtractionRequest): Promise<ExtractionResult> {
  const { promise, resolve } = Promise.withResolvers<ExtractionResult>();
  fork(getDistPath('document.worker.js'), {
    cwd: SAFE_WORKING_DIRECTORY,
    env: {},
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  })
    .on('message', (result) => resolve(result as ExtractionResult))
    .on('error', () => resolve({ failure: 'damaged' }))
    // Without a result, the system ended the process, which it does when memory runs out.
    .on('close', () => resolve({ failure: 'memory_limit' }))
    .send({ ...request, bytes: new Uint8Array(request.bytes) });
  return promise;
}
