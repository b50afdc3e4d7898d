import type { MarkdownTheme, SelectListTheme } from '@earendil-works/pi-tui';
import { applyStyle } from '../../style.ts';

type Styler = (text: string) => string;

export const dim: Styler = (text) => applyStyle('dim', text);
export const bold: Styler = (text) => applyStyle('bold', text);
export const accent: Styler = (text) => applyStyle('cyan', text);

export const SELECT_LIST_THEME: SelectListTheme = {
  selectedPrefix: accent,
  selectedText: accent,
  description: dim,
  scrollInfo: dim,
  noMatch: dim,
};

export const MARKDOWN_THEME: MarkdownTheme = {
  heading: bold,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: (text) => text,
  codeBlockBorder: dim,
  quote: (text) => text,
  quoteBorder: dim,
  hr: dim,
  listBullet: accent,
  bold,
  italic: (text) => applyStyle('italic', text),
  strikethrough: (text) => applyStyle('strikethrough', text),
  underline: (text) => applyStyle('underline', text),
  showLinkUrls: true,
};
