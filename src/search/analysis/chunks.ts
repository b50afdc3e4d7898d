// Divides a file into chunks, so that terms which occur together in one declaration score more than scattered ones.
import type { Declaration } from './declarations.ts';

const MAX_CHUNK_LINES = 60;

export interface Chunk {
  /** 1-based and inclusive. */
  startLine: number;
  endLine: number;
  /** The index of the declaration that the chunk starts with or continues, or -1. */
  declarationIndex: number;
}

/** Returns consecutive chunks that cover every line. Each declaration starts one. */
export function splitIntoChunks(lineCount: number, declarations: Declaration[]): Chunk[] {
  const chunks: Chunk[] = [];
  for (let index = -1; index < declarations.length; index++) {
    const firstLine = declarations[index]?.startLine ?? 1;
    const lastLine = (declarations[index + 1]?.startLine ?? lineCount + 1) - 1;
    for (let startLine = firstLine; startLine <= lastLine; startLine += MAX_CHUNK_LINES) {
      const endLine = Math.min(lastLine, startLine + MAX_CHUNK_LINES - 1);
      const isInside = startLine <= (declarations[index]?.endLine ?? 0);
      chunks.push({ startLine, endLine, declarationIndex: isInside ? index : -1 });
    }
  }
  return chunks;
}
