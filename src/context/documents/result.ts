export type DocumentFormat = 'pdf' | 'docx';

export type ExtractionFailure = 'encrypted' | 'no_text' | 'damaged' | 'text_limit' | 'memory_limit' | 'timeout';

/** `emptyPageCount` is the number of a PDF's pages that have no text. */
export type ExtractionResult = { text: string; emptyPageCount?: number } | { failure: ExtractionFailure };

export interface ExtractionRequest {
  format: DocumentFormat;
  bytes: Uint8Array;
  timeoutMs: number;
  maxMemoryBytes: number;
}
