import { extractText, getDocumentProxy } from 'unpdf';
import { LIMITS } from '../../contracts/limits.ts';
import type { ExtractionResult } from './result.ts';

/** Extracts the text of each page, after a line with the page's number. */
export async function extractPdfText(bytes: Uint8Array): Promise<ExtractionResult> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  let text = '';
  let emptyPageCount = 0;
  for (let page = 1; page <= pdf.numPages; page++) {
    const pageText = (await extractText(pdf, { pages: [page], mergePages: true })).text.trim();
    if (pageText === '') emptyPageCount++;
    text += pageText === '' ? `[page ${page}: no text]\n` : `[page ${page}]\n${pageText}\n`;
    if (text.length > LIMITS.fileOnDiskBytes) return { failure: 'text_limit' };
  }
  return emptyPageCount === pdf.numPages ? { failure: 'no_text' } : { text, emptyPageCount };
}
