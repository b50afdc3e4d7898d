// Reads single files under the same rules as a composed context, for tools, `allow` and injections.
import { resolve } from 'node:path';
import { createRefusalError } from '../../contracts/errors.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { InjectedFile } from '../../contracts/selection.ts';
import { HOME_PREFIX, type Digest, type Encoding, type Omission, type OmittedResult } from '../../contracts/waybill.ts';
import { decodeFileBytes } from '../../workspace/text/charset/decode.ts';
import { computeDigest } from '../../util/digest.ts';
import { getProjectRelativePath } from '../../workspace/fs/paths.ts';
import { readConfinedFile, type FileBytes } from '../../workspace/fs/read.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { extractIfDocument } from '../documents/candidates.ts';
import { readPersonalFile } from '../instructions/personal.ts';
import { openDerivedCache } from './cache.ts';
import { createInMemorySource, FULL_VIEW_REQUEST, type Candidate } from '../selection/candidate.ts';
import { createCandidatePreparer } from './prepare.ts';
import { addKnownValueFindings, createCharsetLookup, findSecretOmission } from './screening.ts';
import { findSecrets, type SecretFinding } from '../../secrets/scanner.ts';
import { getExtension } from '../views/languages.ts';
import { renderNotebookCells } from '../views/notebook.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';

export interface SourceText extends FileBytes {
  text: string;
  encoding: Encoding;
  /** The digest of the bytes on disk. */
  digest: Digest;
}

type ScannedText = SourceText & { findings: SecretFinding[] };

/**
 * Reads a file's text if it is inside the workspace, not withheld, decodable and free of unallowed credentials.
 * Otherwise returns an omission.
 */
export async function readSourceText(scope: WorkspaceContext, path: string): Promise<SourceText | OmittedResult> {
  return screenFile(scope, await scanFileBytes(scope, readPermittedFile(scope, path)));
}

/** Like `readSourceText`, but `path` may also be a `home://` path. Never use the result to write a file. */
export async function readInstructionText(scope: WorkspaceContext, path: string): Promise<SourceText | OmittedResult> {
  return screenFile(scope, await scanFileBytes(scope, readProjectOrPersonalFile(scope, path)));
}

function screenFile(scope: WorkspaceContext, file: ScannedText | OmittedResult): SourceText | OmittedResult {
  if (!file.ok) return file;
  const { findings, ...source } = file;
  const omission = findSecretOmission(scope, file.path, findings);
  return omission ? { ok: false, omission } : source;
}

/**
 * Reads the text of a file or document with all of its findings, allowed or not. `allow` stores their digests under the file's real
 * path.
 */
export async function scanFile(scope: WorkspaceContext, path: string): Promise<ScannedText | OmittedResult> {
  const file = readProjectOrPersonalFile(scope, path);
  if (!file.ok) return file;
  const { source } = await extractIfDocument(createFileCandidate(file));
  if (!source.ok) return source;
  return scanFileBytes(scope, 'bytes' in source ? { ...file, bytes: source.bytes } : file);
}

function readProjectOrPersonalFile(scope: WorkspaceContext, path: string): FileBytes | OmittedResult {
  return path.startsWith(HOME_PREFIX) ? readPersonalFile(scope, path) : readPermittedFile(scope, path);
}

function createFileCandidate({ path, bytes }: FileBytes): Candidate {
  const source = createInMemorySource(bytes);
  return { kind: 'injection', id: path, reasons: ['injection'], source, viewRequest: FULL_VIEW_REQUEST };
}

async function scanFileBytes(
  scope: WorkspaceContext,
  file: FileBytes | OmittedResult,
): Promise<ScannedText | OmittedResult> {
  if (!file.ok) return file;
  const decoded = await decodeFileBytes(file.bytes, {
    declared: createCharsetLookup(scope.settings)(file.path),
    path: file.path,
  });
  if (!decoded.ok) return { ok: false, omission: decoded.omission };
  const text = decodeUtf8(decoded.utf8);
  const findings = addKnownValueFindings(scope, decoded.utf8, await findSecrets(text, file.path));

  const notebook = getExtension(file.path) === 'ipynb' ? renderNotebookCells(decoded.utf8) : null;
  const cellFindings = notebook ? await findSecrets(decodeUtf8(notebook.body), file.path) : [];
  findings.push(...cellFindings.filter((finding) => !findings.some(({ digest }) => digest === finding.digest)));
  return { ...file, text, encoding: decoded.encoding, digest: computeDigest(file.bytes), findings };
}

/** Reads a file's bytes, unless its path, symlink target or a hard link to it is withheld. */
function readPermittedFile(scope: WorkspaceContext, path: string): FileBytes | OmittedResult {
  const { workspace, settings } = scope;
  const checkWithheld = createDenyListChecker(settings);
  const nameOmission = checkWithheld(getProjectRelativePath(workspace.root, resolve(workspace.root, path)) ?? path);
  if (nameOmission) return { ok: false, omission: nameOmission };
  const file = readConfinedFile(workspace, path);
  const targetOmission = file.ok && (checkWithheld(file.path) ?? findHardLinkOmission(scope, file.path));
  return targetOmission ? { ok: false, omission: targetOmission } : file;
}

/** Captures a file's current content for a `context` message. Throws a refusal if the file cannot be sent. */
export async function captureInjection(
  scope: WorkspaceContext,
  path: string,
): Promise<{ file: InjectedFile; body: Uint8Array }> {
  const source = readPermittedFile(scope, path);
  if (!source.ok) throw toRefusalError(source.omission);
  const cache = openDerivedCache(scope.cacheDir);
  try {
    const { item, content } = await createCandidatePreparer(scope, cache, { images: true }).prepare(
      await extractIfDocument(createFileCandidate(source)),
    );
    if (!content) throw toRefusalError(item.omission!);
    const { block, body } = content;
    const file: InjectedFile = {
      path: source.path,
      source_digest: item.source_digest!,
      source_bytes: source.bytes.length,
      sent_digest: block.digest,
      view: block.view as InjectedFile['view'],
      encoding: item.encoding,
      media_type: block.media_type ?? null,
    };
    return { file, body };
  } finally {
    cache.save();
  }
}

function toRefusalError({ code, message, remedy }: Omission): Error {
  return createRefusalError(code, message, remedy);
}
