// Turns a candidate into an item and a body: reads and hashes it, and applies the values derived from exactly those
// bytes.
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createOmittedResult, type Omission } from '../../contracts/waybill.ts';
import { decodeFileBytes, detectImageType } from '../../workspace/text/charset/decode.ts';
import { computeDigest } from '../../util/digest.ts';
import { readResolvedFile, type BufferAllocator } from '../../workspace/fs/read.ts';
import type { DerivedCache } from './cache.ts';
import type { Candidate } from '../selection/candidate.ts';
import type { DeriveResult, DeriveJob } from './derive.ts';
import { createOmittedItem, getCandidateRole, createIncludedItem, type PreparedItem } from './prepared.ts';
import { applyViewSpec } from './view-spec.ts';
import {
  createCharsetLookup,
  findSecretOmission,
  getCachedFindings,
  markAllowedFindings,
  recordKnownValueScan,
} from './screening.ts';

/** A candidate that has been read. `derivedValues` is set on a cache hit, or once it is computed. */
export interface LoadedCandidate {
  candidate: Candidate;
  job: DeriveJob;
  key: string;
  derivedValues?: DeriveResult;
}

export interface CandidatePreparer {
  /**
   * Reads and hashes candidates and looks them up in the cache. An unreadable candidate is returned already prepared,
   * as an omission.
   */
  load(candidates: Candidate[], allocate?: BufferAllocator): (LoadedCandidate | PreparedItem)[];
  /** Derives and caches the values for `misses`, using a worker's `results` if given. */
  derive(misses: LoadedCandidate[], results?: DeriveResult[] | null): Promise<void>;
  /** Finishes a loaded candidate, deriving its values if needed. Most cache hits return synchronously. */
  finish(loaded: LoadedCandidate | PreparedItem): PreparedItem | Promise<PreparedItem>;
  prepare(candidate: Candidate): Promise<PreparedItem>;
}

export interface PrepareOptions {
  /** Whether the recipient accepts images. */
  images: boolean;
  /**
   * Set in a process that may be streaming a run, where loading the tokenizer or parsing a large file would block the
   * event loop.
   */
  background?: boolean;
}

export function createCandidatePreparer(
  scope: WorkspaceContext,
  cache: DerivedCache,
  { images, background }: PrepareOptions,
): CandidatePreparer {
  const getDeclaredCharset = createCharsetLookup(scope.settings);
  const prepare = async (candidate: Candidate): Promise<PreparedItem> => finish(load([candidate])[0]!);

  function load(candidates: Candidate[], allocate?: BufferAllocator): (LoadedCandidate | PreparedItem)[] {
    const entries = candidates.map((candidate) => readCandidate(candidate, allocate));
    const loaded = entries.filter((entry) => 'job' in entry);
    cache
      .get<DeriveResult>(loaded.map(({ key }) => key))
      .forEach((cached, index) => (loaded[index]!.derivedValues = cached));
    return entries;
  }

  function readCandidate(candidate: Candidate, allocate?: BufferAllocator): LoadedCandidate | PreparedItem {
    const { source, kind, id, path, also, injection, viewRequest: want } = candidate;
    const file = source.ok && !('bytes' in source) ? readResolvedFile(source, allocate) : source;
    if (!file.ok) return createOmittedItem(candidate, file.omission);

    const { bytes } = file;
    const digest = computeDigest(bytes);
    const name = path ?? id;
    const role = getCandidateRole(candidate);
    const isImage = role === 'data' && !candidate.document && detectImageType(bytes) !== null;
    if (isImage && !images)
      return createOmittedItem(candidate, createImageUnsupportedOmission(name), {
        digest,
        size: bytes.length,
        encoding: null,
      });

    const textForm = candidate.document ? 'extracted' : injection ? 'stored' : 'file';
    const form = isImage ? 'image' : 'typed' in file ? 'typed' : textForm;
    const declared = form === 'file' ? (candidate.charset ?? getDeclaredCharset(name)) : undefined;
    const job: DeriveJob = {
      bytes,
      digest,
      form,
      name,
      framed: { kind, id, role, path, also },
      viewRequest: want,
      declared,
    };
    return { candidate, job, key: buildCacheKey(job), derivedValues: undefined };
  }

  async function derive(misses: LoadedCandidate[], results?: DeriveResult[] | null): Promise<void> {
    if (misses.length === 0) return;
    if (background)
      results ??= await (await import('./worker-pool.ts')).deriveInBackground(misses.map(({ job }) => job));
    for (const [index, miss] of misses.entries()) {
      miss.derivedValues = results?.[index] ?? (await (await import('./derive.ts')).runDeriveJob(miss.job));
      const derived = miss.derivedValues;
      if (!('omission' in derived)) recordKnownValueScan(scope, miss.job.bytes, derived.encoding?.charset, derived);
      cache.set(miss.key, derived);
    }
  }

  function finish(loaded: LoadedCandidate | PreparedItem): PreparedItem | Promise<PreparedItem> {
    if (!('job' in loaded)) return applyFallback(loaded);
    const { candidate, job, derivedValues: derived } = loaded;
    if (!derived) return derive([loaded]).then(() => finish(loaded));

    const sourceInfo = { digest: job.digest, size: job.bytes.length, encoding: derived.encoding };
    if ('omission' in derived) return applyFallback(createOmittedItem(candidate, derived.omission, sourceInfo));

    const { recipe, encoding } = derived;
    if (!recipe)
      return createIncludedItem(
        candidate,
        sourceInfo,
        { view: 'image', body: job.bytes, lines: [] },
        derived,
        detectImageType(job.bytes),
      );
    const prepareView = (utf8: Uint8Array): PreparedItem | Promise<PreparedItem> => {
      const rendered = applyViewSpec(utf8, recipe);
      // A notebook's outputs are never sent.
      const screenedText = rendered.view === 'cells' ? rendered.body : utf8;
      const findings = job.form === 'typed' ? [] : getCachedFindings(scope, screenedText, derived);
      const secretOmission = findSecretOmission(scope, job.name, findings);
      if (secretOmission) return applyFallback(createOmittedItem(candidate, secretOmission, sourceInfo));
      const prepared = createIncludedItem(candidate, sourceInfo, rendered, derived, null);
      if (findings.length > 0) markAllowedFindings(prepared.item, job.name, findings);
      return prepared;
    };
    return encoding === null || encoding.charset === 'utf-8'
      ? prepareView(job.bytes)
      : decodeJobBytes(job).then(prepareView);
  }

  /** Falls back to an injection's stored bytes when the file that replaced it cannot be sent. */
  function applyFallback(failed: PreparedItem): PreparedItem | Promise<PreparedItem> {
    const { fallback, reasons } = failed.candidate;
    if (!fallback) return failed;
    return prepare({
      ...fallback,
      reasons,
      remark: `${failed.item.omission?.message} The injected version is sent instead.`,
    });
  }

  return { load, derive, finish, prepare };
}

export function isCacheMiss(loaded: LoadedCandidate | PreparedItem): loaded is LoadedCandidate {
  return 'job' in loaded && !loaded.derivedValues;
}

/**
 * Builds the cache key from every input of a derivation. That includes the name, which determines the language and is
 * part of the frame. The name comes first so that the files of a directory are adjacent in the cache.
 */
function buildCacheKey({ digest, form, framed, viewRequest: want, declared = '' }: DeriveJob): string {
  const { kind, id, role, path = '', also = '' } = framed;
  const parts = want.ranges.length + want.symbols.length > 0 ? JSON.stringify([want.ranges, want.symbols]) : '';
  return `${id}//${path}//${also}//${digest} ${form} ${role === 'data' ? '' : kind} ${want.whole} ${declared} ${parts}`;
}

function createImageUnsupportedOmission(name: string): Omission {
  const message = `${name} is an image, and only text can be sent here.`;
  return createOmittedResult('unsupported', message, 'Run with a model that accepts images, or drop it.').omission;
}

async function decodeJobBytes({ bytes, declared, name }: DeriveJob): Promise<Uint8Array> {
  const decoded = await decodeFileBytes(bytes, { declared, path: name });
  if (!decoded.ok)
    throw new Error(`${name} could not be decoded, although its cached derivation records a successful decode.`);
  return decoded.utf8;
}
