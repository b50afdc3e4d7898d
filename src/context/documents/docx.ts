import mammoth from 'mammoth';
import type { ExtractionResult } from './result.ts';

/** The fields of mammoth's document model that are used here. */
interface DocumentElement {
  type: string;
  value?: string;
  checked?: boolean;
  href?: string;
  styleName?: string | null;
  numbering?: { level: string; isOrdered: boolean } | null;
  children?: DocumentElement[];
}

interface WordDocument extends DocumentElement {
  notes: { resolve(reference: DocumentElement): { body: DocumentElement[] } | null };
}

/** Extracts the text, with headings, lists and table rows marked as in Markdown. mammoth's raw text loses those, and notes. */
export async function extractDocxText(bytes: Uint8Array): Promise<ExtractionResult> {
  let text = '';
  const transformDocument = (document: WordDocument): WordDocument => {
    text = renderElement(document, document);
    // The HTML is not used, so its content and images need no conversion.
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, { transformDocument });
  return text.replaceAll('[image]', '').trim() === '' ? { failure: 'no_text' } : { text };
}

function renderElement(element: DocumentElement, document: WordDocument): string {
  const renderAll = (elements: DocumentElement[] = []): string =>
    elements.map((child) => renderElement(child, document)).join('');
  const content = renderAll(element.children);
  switch (element.type) {
    case 'text':
      return element.value ?? '';
    case 'tab':
      return '\t';
    case 'break':
      return '\n';
    case 'image':
      return '[image]';
    case 'checkbox':
      return element.checked ? '[x]' : '[ ]';
    case 'hyperlink':
      return element.href && element.href !== content ? `${content} (${element.href})` : content;
    case 'noteReference':
      return ` [note: ${renderAll(document.notes.resolve(element)?.body).trim()}]`;
    case 'paragraph':
      return `${getParagraphPrefix(element)}${content}\n`;
    case 'tableCell':
      return `| ${content.trim().replaceAll('\n', ' ')} `;
    case 'tableRow':
      return `${content}|\n`;
    default:
      return content;
  }
}

function getParagraphPrefix({ styleName, numbering }: DocumentElement): string {
  const headingLevel = /^heading ([1-6])$/i.exec(styleName ?? '')?.[1];
  if (headingLevel) return `${'#'.repeat(Number(headingLevel))} `;
  return numbering ? `${'  '.repeat(Number(numbering.level))}${numbering.isOrdered ? '1.' : '-'} ` : '';
}
