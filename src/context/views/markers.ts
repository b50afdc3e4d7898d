/**
 * The text before and after the line numbers that replace a cut. Each marker is valid syntax where it is used, so the
 * file still parses. They are ASCII because one non-ASCII character makes a whole text slower to tokenize and scan.
 */
const MARKERS = {
  slashes: ['// ...', ''],
  inline: ['/* ...', ' */'],
  hash: ['# ...', ''],
  pythonStatement: ['... # ', ''],
  arrowBody: ['{ /* ...', ' */ }'],
  csharpExpression: ['default /* ...', ' */'],
  quoted: ["'...", "'"],
  kotlinExpression: ['TODO() /* ...', ' */'],
  scalaExpression: ['??? /* ...', ' */'],
  dashes: ['-- ...', ''],
  luaInline: ['--[[ ...', ' ]]'],
  blockComment: ['/* ...', ' */'],
  markup: ['<!-- ...', ' -->'],
} as const;

export type Marker = keyof typeof MARKERS;

/** The plain comment for each marker whose language does not use `//`. */
const COMMENT_MARKERS: Partial<Record<Marker, Marker>> = {
  hash: 'hash',
  pythonStatement: 'hash',
  quoted: 'hash',
  dashes: 'dashes',
  luaInline: 'dashes',
  blockComment: 'blockComment',
  markup: 'markup',
};
const INLINE_MARKERS: Partial<Record<Marker, Marker>> = { slashes: 'inline', hash: 'quoted', dashes: 'luaInline' };

/** A marker is stored as its index in this list. */
export const MARKER_NAMES = Object.keys(MARKERS) as Marker[];

export function formatMarker(marker: Marker, first: number, last: number): string {
  const [open, close] = MARKERS[marker];
  return first === last ? `${open}${first}${close}` : `${open}${first}-${last}${close}`;
}

/** Returns the plain comment marker of the language that `marker` belongs to. */
export function toCommentMarker(marker: Marker): Marker {
  return COMMENT_MARKERS[marker] ?? 'slashes';
}

/**
 * Returns the variant of `marker` that is safe before code on the same line, which a line comment would comment out.
 */
export function toInlineMarker(marker: Marker): Marker {
  return INLINE_MARKERS[marker] ?? marker;
}
