// Converts the files, selections and buffers that an editor sends with a message to mentions and attachments.
import { statSync } from 'node:fs';
import { join, parse, relative, resolve, sep } from 'node:path';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Attachment, OmittedUpload } from '../../contracts/selection.ts';
import { type LineRange, type Omission, UPLOAD_PREFIX } from '../../contracts/waybill.ts';
import { readSourceText } from '../../context/derive/source.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { maskWithheldLines } from '../../secrets/mask-output.ts';
import { findHardLinkOmission, listWithheldFiles } from '../../secrets/withheld-files.ts';
import { computeDigest } from '../../util/digest.ts';
import { getProjectRelativePath, resolveConfinedPath } from '../../workspace/fs/paths.ts';
import { readConfinedFile } from '../../workspace/fs/read.ts';
import { splitLines } from '../../workspace/text/diff.ts';
import type { ProjectLocation } from '../project/location.ts';
import { resolveAttachment } from './attachments.ts';
import { parseResourceUri } from './resource-uri.ts';

/** Without `content`, the resource is a link. */
export interface EditorResource {
  uri: string;
  content?: string | Uint8Array;
}

export interface ResolvedResource {
  /** The text that represents the resource in the message. */
  label: string;
  /** The `@` mention of the project file or directory, whether or not the editor's text is the saved text. */
  mention?: string;
  attachment?: Attachment;
  omitted?: OmittedUpload;
}

/**
 * Resolves `resource`, which an editor open at `location` sent for a run in `scope`. Saved text becomes a mention, so
 * that it is one item with a pin of the same file. Other content becomes an upload.
 */
export async function resolveEditorResource(
  location: ProjectLocation,
  scope: WorkspaceContext,
  { uri, content }: EditorResource,
): Promise<ResolvedResource> {
  const { path, name, lines, possiblePaths } = parseResourceUri(uri);
  if (path === null && content === undefined) return { label: uri };
  const projectPath = path === null ? undefined : listProjectPaths(location, scope, path)[0];
  const range = lines ? `:${lines.join('-')}` : '';
  const displayName = (projectPath ?? path ?? name) + range;
  const saved = projectPath === undefined ? undefined : await readSourceText(scope, projectPath);
  const isDirectory = saved?.ok === false && saved.omission.code === 'not_a_file';
  const mention = projectPath && formatMention(location, projectPath, isDirectory ? '/' : range);

  // If the URI names a project file, a reading of it that leads outside the project is wrong.
  const paths = possiblePaths.filter(
    (reading) => !projectPath || listProjectPaths(location, scope, reading).length > 0,
  );
  const omission =
    (await findOmission(location, scope, paths)) ??
    (content instanceof Uint8Array ? findCopyOmission(scope, content) : null);
  if (omission) {
    const id = `${UPLOAD_PREFIX}${computeDigest(Buffer.from(uri)).slice(-12)}/${name}`;
    return { label: `[${displayName}]`, mention, omitted: { id, omission } };
  }

  const isSaved = typeof content === 'string' && saved?.ok && isSavedText(content, saved.text, lines);
  if (projectPath && (content === undefined || isSaved)) {
    // A mention of a missing file may be ignored, whereas an attachment is reported as an omission.
    const attachment = mention && (isDirectory || (lines && saved?.ok)) ? undefined : { path: projectPath };
    return { label: mention ?? `[${displayName}]`, mention, attachment };
  }
  if (content === undefined) return { label: `[${path}]`, attachment: resolveAttachment(location, path!) };
  if (typeof content !== 'string') return { label: `[${displayName}]`, mention, attachment: { name, bytes: content } };

  // A diff, a terminal selection or an untitled buffer can quote a withheld file without naming it.
  const text = await maskWithheldLines(scope, '', content);
  const isUnsaved = saved && !(saved.ok && lines && normalizeText(saved.text).includes(normalizeText(content)));
  const qualifiers = [text !== content && 'masked', isUnsaved && 'unsaved', lines && `lines-${lines.join('-')}`];
  const uploadName = [...qualifiers.filter(Boolean), name].join('-');
  return {
    label: uploadName === displayName ? `[${displayName}]` : `[${displayName}, attached as ${uploadName}]`,
    mention,
    // A fragment of a notebook is not valid JSON, so it must not get the notebook view.
    attachment: { name: lines ? uploadName.replace(/\.ipynb$/i, '$&.txt') : uploadName, bytes: Buffer.from(text) },
  };
}

/** Returns `path` as an absolute path, and the path that its symlinks lead to. The file need not exist. */
function listAbsolutePaths({ directory, workspace }: ProjectLocation, path: string): string[] {
  const absolute = resolve(directory, path);
  const real = resolveConfinedPath({ ...workspace, root: parse(absolute).root }, absolute, { create: true });
  return real.ok ? [absolute, real.absolute] : [absolute];
}

/** Returns the project-relative forms of `path`, in the run's workspace, the editor's checkout or their origin. */
function listProjectPaths(location: ProjectLocation, { workspace }: WorkspaceContext, path: string): string[] {
  const roots = [workspace.root, location.workspace.root, workspace.origin];
  return listAbsolutePaths(location, path).flatMap((absolute) =>
    roots.flatMap((root) => getProjectRelativePath(root, absolute) ?? []),
  );
}

/** Returns why a file at one of `paths` is withheld, or null. */
async function findOmission(
  location: ProjectLocation,
  scope: WorkspaceContext,
  paths: string[],
): Promise<Omission | null> {
  const checkWithheld = createDenyListChecker(scope.settings);
  for (const path of paths) {
    for (const absolute of listAbsolutePaths(location, path)) {
      const projectPaths = listProjectPaths(location, scope, absolute);
      // A scheme such as `git:/customers/a.csv` may name a project file by an absolute-looking path.
      const names = projectPaths.length > 0 ? projectPaths : [absolute.replaceAll(sep, '/').replace(/^\//, '')];
      const omission = names.map(checkWithheld).find(Boolean) ?? findHardLinkOmission(scope, absolute);
      if (omission) return omission;
      // A selection may hold a part of a credential that the scanner recognizes only in the whole file.
      const saved = await readSourceText(scope, names[0]!);
      if (!saved.ok && saved.omission.code === 'secret') return saved.omission;
    }
  }
  return null;
}

/** Returns the omission of the withheld file that has exactly these `bytes`, or null. Binary content cannot be masked. */
function findCopyOmission(scope: WorkspaceContext, bytes: Uint8Array): Omission | null {
  const original = listWithheldFiles(scope).find(({ root, path }) => {
    if (statSync(join(root, path), { throwIfNoEntry: false })?.size !== bytes.length) return false;
    const file = readConfinedFile({ ...scope.workspace, root }, path);
    return file.ok && Buffer.compare(file.bytes, bytes) === 0;
  });
  return original ? createDenyListChecker(scope.settings)(original.path) : null;
}

/** Returns undefined for a path that the mention syntax cannot express. */
function formatMention(
  { directory, workspace }: ProjectLocation,
  projectPath: string,
  suffix: string,
): string | undefined {
  const absolute = join(workspace.root, projectPath);
  const selector = (relative(directory, absolute) || '.').replaceAll(sep, '/') + suffix;
  return /["`\n]/.test(selector) ? undefined : `@"${selector}"`;
}

function isSavedText(editorText: string, savedText: string, lines: LineRange | null): boolean {
  const expectedText = lines
    ? splitLines(savedText)
        .slice(lines[0] - 1, lines[1])
        .join('')
    : savedText;
  return expectedText !== '' && normalizeText(expectedText) === normalizeText(editorText);
}

/** Editors differ from the saved file in line endings and the final newline. */
function normalizeText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/\n$/, '');
}
