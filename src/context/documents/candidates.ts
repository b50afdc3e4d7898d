import { UPLOAD_PREFIX } from '../../contracts/waybill.ts';
import type { Candidate } from '../selection/candidate.ts';
import type { SelectorMatch } from '../selection/match.ts';

const DOCUMENT_NAME = /\.(?:pdf|docx)$/i;

/** Extracts the text of `candidate` if it is a PDF or Word document. */
export async function extractIfDocument(candidate: Candidate): Promise<Candidate> {
  return DOCUMENT_NAME.test(candidate.id) ? (await import('./extract.ts')).extractDocument(candidate) : candidate;
}

/**
 * Extracts the documents among `candidates` that were uploaded or selected by name. Those that only a directory or a glob
 * selects stay binary, since each extraction starts a process and adds to every request.
 */
export async function extractNamedDocuments(candidates: Candidate[], matches: SelectorMatch[]): Promise<Candidate[]> {
  const namedPaths = new Set(
    matches
      .filter(({ selector }) => selector?.type !== 'folder' && selector?.type !== 'glob')
      .map(({ file }) => file.path),
  );
  const results = [...candidates];
  for (const [index, candidate] of candidates.entries()) {
    const { id, kind, fallback } = candidate;
    const isNamed =
      kind !== 'injection' && (namedPaths.has(id) || id.startsWith(UPLOAD_PREFIX) || fallback !== undefined);
    if (isNamed && DOCUMENT_NAME.test(id)) results[index] = await extractIfDocument(candidate);
  }
  return results;
}
