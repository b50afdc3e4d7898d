// The expensive part of composing. It is a pure function of a job, so its result can be cached or computed on another
// thread.
import { formatBytes } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import {
  createOmittedResult,
  type Digest,
  type Encoding,
  type Omission,
  UPLOAD_PREFIX,
} from '../../contracts/waybill.ts';
import { decodeFileBytes } from '../../workspace/text/charset/decode.ts';
import { computeDigest } from '../../util/digest.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { chooseView } from './choose-view.ts';
import type { ViewRequest } from '../selection/match.ts';
import { applyViewSpec, type MissingPart, type ViewSpec } from './view-spec.ts';
import { createFrame, type FrameFields } from '../compose/render.ts';
import { findSecrets, type SecretFinding } from '../../secrets/scanner.ts';
import { countTokens } from '../tokenizer/count-tokens.ts';
import { inspectImage } from '../tokenizer/images.ts';

/** An upload has no project path, so a key under `[encodings]` cannot name it. */
const UPLOAD_CHARSET_REMEDY = 'Attach a copy saved as UTF-8, or choose its charset on the attachment in the workbench.';

export interface DeriveJob {
  bytes: Uint8Array;
  digest: Digest;
  /** `file` bytes are decoded and scanned for secrets, a `stored` body or `extracted` text is only scanned, and `typed` text is neither. */
  form: 'file' | 'stored' | 'extracted' | 'typed' | 'image';
  /** The path that determines the language and appears in messages. */
  name: string;
  framed: Pick<FrameFields, 'kind' | 'id' | 'role' | 'path' | 'also'>;
  viewRequest: ViewRequest;
  declared?: string;
}

/** The result of a job. It contains none of the job's text. */
export type DeriveResult = { encoding: Encoding | null } & (
  | { omission: Omission }
  | {
      /** Null for an image. */
      recipe: ViewSpec | null;
      /** The digest of the body, if it differs from the job's bytes. */
      digest?: Digest;
      tokens: number;
      frameTokens: number;
      findings?: SecretFinding[];
      /** See `ScreeningResult`. The preparer sets it, because a job does not contain the known values. */
      freeOf?: string;
      absent?: MissingPart[];
      remark?: string;
    }
);

export async function runDeriveJob(job: DeriveJob): Promise<DeriveResult> {
  const { bytes, form, name } = job;
  if (form === 'image') return deriveImage(job);
  const decoded =
    form === 'file'
      ? await decodeFileBytes(bytes, { declared: job.declared, path: name })
      : { ok: true as const, utf8: bytes, encoding: null };
  const { encoding } = decoded;
  if (!decoded.ok) {
    const { omission } = decoded;
    const isUploadCharsetError = name.startsWith(UPLOAD_PREFIX) && omission.code.endsWith('_encoding');
    return { encoding, omission: isUploadCharsetError ? { ...omission, remedy: UPLOAD_CHARSET_REMEDY } : omission };
  }

  const { absent, remark, ...chosen } = await chooseView(form === 'file' ? name : '', decoded.utf8, job.viewRequest);
  const recipe: ViewSpec | null =
    form === 'extracted' && chosen.recipe?.view === 'full' ? { ...chosen.recipe, view: 'extracted' } : chosen.recipe;
  if (!recipe) {
    const message = absent.map(({ omission }) => omission.message).join(' ');
    return { encoding, omission: { ...absent[0]!.omission, message } };
  }
  const { view, body, lines } = applyViewSpec(decoded.utf8, recipe);
  if (body.length > LIMITS.fileSentBytes) {
    return {
      encoding: encoding && { ...encoding, failure: 'size_bomb' },
      omission: createTooLargeOmission(name, body.length),
    };
  }

  // A notebook's cells are scanned in their sent form, since JSON escapes could hide a credential from the scanner.
  const scannedText = decodeUtf8(view === 'cells' ? body : decoded.utf8);
  const findings = form === 'typed' ? [] : await findSecrets(scannedText, name);
  const digest = body === bytes ? undefined : computeDigest(body);
  return {
    encoding,
    recipe,
    digest,
    tokens: await countTokens(body),
    frameTokens: await countFrameTokens({ ...job.framed, view, lines, digest: digest ?? job.digest }),
    findings: findings.length > 0 ? findings : undefined,
    absent: absent.length > 0 ? absent : undefined,
    remark,
  };
}

async function deriveImage({ bytes, digest, name, framed }: DeriveJob): Promise<DeriveResult> {
  const image = await inspectImage(bytes);
  if ('problem' in image) {
    const remedy = image.code === 'too_large' ? 'Scale the image down.' : 'Save the image again, or drop it.';
    return { encoding: null, omission: createOmittedResult(image.code, `${name} ${image.problem}.`, remedy).omission };
  }
  return {
    encoding: null,
    recipe: null,
    tokens: image.tokens,
    frameTokens: await countFrameTokens({ ...framed, view: 'image', lines: [], digest }),
    remark: 'The tokens of an image are an estimate.',
  };
}

function countFrameTokens(block: FrameFields): Promise<number> {
  const { open, close } = createFrame(block);
  return countTokens(open + close);
}

function createTooLargeOmission(name: string, size: number): Omission {
  const message = `${name} would be ${formatBytes(size)}; the limit for one item is ${formatBytes(LIMITS.fileSentBytes)}.`;
  return createOmittedResult('too_large', message, 'Select a range of its lines, a symbol or its skeleton.').omission;
}
