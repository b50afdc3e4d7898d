// Converts one file to its postings and its stored details.
import { splitIntoChunks } from '../analysis/chunks.ts';
import { type Declaration, findDeclarations, getLastSegment } from '../analysis/declarations.ts';
import { getFileFormat } from '../analysis/file-role.ts';
import { findImportedKeys, getModuleSegments } from '../analysis/module-path.ts';
import { buildPhraseFilter } from '../analysis/phrase-filter.ts';
import { extractTerms, normalizeName } from '../analysis/terms.ts';
import { FIELD } from './fields.ts';
import type { PostingsBuilder } from './postings-builder.ts';

const MAX_IMPORT_LINE_LENGTH = 300;

/** Read only for the candidates of a query. */
export interface FileDetails {
  /** The word count of each chunk. */
  chunkLengths: Uint8Array;
  phraseFilter: Uint8Array;
}

export interface FileOutline {
  lineCount: number;
  declarations: Declaration[];
}

export interface FileDocument extends FileDetails, FileOutline {
  wordCount: number;
}

/** `chunkLengths` stores word counts in this unit, so that one byte is enough. */
export const CHUNK_LENGTH_UNIT = 4;

/** Adds the file to the current document of `postings`. */
export function indexFile(postings: PostingsBuilder, path: string, text: string): FileDocument {
  const lines = text.replace(/\n$/, '').split('\n');
  const format = getFileFormat(path);
  const declarations = findDeclarations(path, lines);
  const chunks = splitIntoChunks(lines.length, declarations);
  const chunkLengths = new Uint8Array(chunks.length);
  const wordHashes: number[] = [];

  for (const [index, { startLine, endLine, declarationIndex }] of chunks.entries()) {
    const previousWordCount = wordHashes.length;
    postings.addText(lines.slice(startLine - 1, endLine).join('\n'), index, wordHashes);
    chunkLengths[index] = Math.min(255, Math.ceil((wordHashes.length - previousWordCount) / CHUNK_LENGTH_UNIT));
    const declaration = declarations[declarationIndex];
    if (declaration?.startLine === startLine) indexDeclaration(postings, declaration, index);
  }
  for (const term of extractTerms(path.replace(/\.\w+$/, ''))) postings.addKey(FIELD.path + term);
  postings.addKey(FIELD.moduleName + getModuleSegments(path).at(-1));
  if (format === 'code') {
    for (const line of lines) {
      if (line.length > MAX_IMPORT_LINE_LENGTH) continue;
      for (const key of findImportedKeys(path, line)) postings.addKey(FIELD.importedModule + key);
    }
  }
  const phraseFilter = buildPhraseFilter(format === 'data' ? [] : wordHashes);
  return { wordCount: wordHashes.length, lineCount: lines.length, declarations, chunkLengths, phraseFilter };
}

function indexDeclaration(postings: PostingsBuilder, { name, kind }: Declaration, chunk: number): void {
  const plainName = kind === 'section' ? name : getLastSegment(name);
  for (const term of extractTerms(plainName)) postings.addKey(FIELD.nameTerm + term, chunk);
  if (kind === 'section') return;
  postings.addKey(FIELD.declaredName + normalizeName(plainName), chunk);
  if (kind === 'type') postings.addKey(FIELD.declaredType + plainName, chunk);
  if (plainName === name) return;
  postings.addKey(FIELD.declaredName + normalizeName(name.split('.').slice(-2).join('.')), chunk);
}
