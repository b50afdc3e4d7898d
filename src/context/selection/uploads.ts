import { posix } from 'node:path';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Selection } from '../../contracts/selection.ts';
import { UPLOAD_PREFIX } from '../../contracts/waybill.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { computeDigest } from '../../util/digest.ts';
import { readResolvedFile } from '../../workspace/fs/read.ts';
import { createInMemorySource, FULL_VIEW_REQUEST, type Candidate } from './candidate.ts';
import type { SelectorMatch } from './match.ts';

/**
 * Resolves the uploads of `selection`. An upload with the name and bytes of a file in `selected` becomes another match
 * of that file. Any other becomes a candidate whose ID includes part of its digest, so two uploads with the same name
 * are two items, and identical uploads are one.
 */
export function resolveUploads(
  scope: WorkspaceContext,
  { attachments, omittedUploads = [] }: Selection,
  selected: SelectorMatch[],
): { matches: SelectorMatch[]; candidates: Candidate[] } {
  const matches: SelectorMatch[] = [];
  const candidatesById = new Map<string, Candidate>();
  const createCandidate = (id: string, source: Candidate['source']): Candidate => ({
    kind: 'attachment',
    id,
    reasons: ['attachment'],
    source,
    viewRequest: FULL_VIEW_REQUEST,
  });
  for (const attachment of attachments) {
    if ('path' in attachment) continue;
    const { bytes, charset } = attachment;
    const name = attachment.name.split(/[/\\]/).at(-1) || 'file';
    const id = `${UPLOAD_PREFIX}${computeDigest(bytes).slice(-12)}/${name}`;
    const file = charset ? undefined : findIdenticalFile(scope, selected, name, bytes);
    if (file) matches.push({ name: id, file, label: id, reason: 'attachment', viewRequest: FULL_VIEW_REQUEST });
    else candidatesById.set(id, { ...createCandidate(id, createInMemorySource(bytes)), transient: true, charset });
  }
  for (const { id, omission } of omittedUploads) {
    if (!candidatesById.has(id)) candidatesById.set(id, createCandidate(id, { ok: false, omission, path: id }));
  }
  return { matches, candidates: [...candidatesById.values()] };
}

function findIdenticalFile(
  { settings }: WorkspaceContext,
  selected: SelectorMatch[],
  name: string,
  bytes: Uint8Array,
): SelectorMatch['file'] | undefined {
  return selected.find(({ file, withdrawn }) => {
    if (!file.ok || withdrawn || file.size !== bytes.length) return false;
    if (posix.basename(file.path).normalize() !== name.normalize() || createDenyListChecker(settings)(file.path))
      return false;
    const content = readResolvedFile(file);
    return content.ok && Buffer.compare(content.bytes, bytes) === 0;
  })?.file;
}
