const SAFE_SCHEMES = ['http:', 'https:', 'mailto:'];

/**
 * Returns the normalized URL of a link from a model. Returns null for a relative URL, or a scheme that is not in
 * `SAFE_SCHEMES`.
 */
export function sanitizeHref(href: string): string | null {
  if (!URL.canParse(href)) return null;
  const url = new URL(href);
  return SAFE_SCHEMES.includes(url.protocol) ? url.href : null;
}
