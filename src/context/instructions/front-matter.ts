export type FrontMatter = Map<string, unknown>;

const FRONT_MATTER_PATTERN = /^\s*---[ \t]*\n((?:[^]*?\n)??)(?:---|\.\.\.)[ \t]*(?:\n|$)/;

/**
 * Parses `keys` from a Markdown file's YAML front matter, with every scalar as a string. Returns null if there is no
 * front matter. Users write `description: Use when: asked` and `globs: *.ts`, which are invalid YAML, so each key is
 * parsed separately and falls back to its raw text.
 */
export async function parseFrontMatter(text: string, keys: string[]): Promise<FrontMatter | null> {
  const header = findHeader(text);
  if (header === undefined) return null;
  const fields: FrontMatter = new Map();
  const indent = /^[ \t]*(?=[^\s#])/m.exec(header)?.[0] ?? '';
  for (const entry of header.replaceAll(new RegExp(`^${indent}`, 'gm'), '').split(/^(?=["']?\w[\w-]*["']?[ \t]*:)/m)) {
    const [, key, value] = /^["']?([\w-]+)["']?[ \t]*:([^]*)$/.exec(entry) ?? [];
    if (key && keys.includes(key)) fields.set(key, parseSentence(key, value!) ?? (await parseValue(value!.trimEnd())));
  }
  return fields;
}

/** Returns whether `text` has front matter that a strict YAML parser rejects. */
export async function hasInvalidFrontMatter(text: string): Promise<boolean> {
  const header = findHeader(text);
  if (header === undefined) return false;
  const { parse } = await import('yaml');
  try {
    parse(header, { logLevel: 'error' });
    return false;
  } catch {
    return true;
  }
}

export function stripFrontMatter(text: string): string {
  return normalizeLineEnds(text).replace(FRONT_MATTER_PATTERN, '').trim();
}

function findHeader(text: string): string | undefined {
  return FRONT_MATTER_PATTERN.exec(normalizeLineEnds(text))?.[1];
}

function normalizeLineEnds(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n');
}

/** Returns an unquoted description that contains ` #`, as in "the #releases room". YAML would read a comment there. */
function parseSentence(key: string, value: string): string | undefined {
  if (key !== 'description' || !/^\s*[^\s"'|>#]/.test(value) || !/\s#/.test(value)) return undefined;
  return value.replaceAll(/^#.*/gm, '').trim();
}

async function parseValue(value: string): Promise<unknown> {
  // Most values are one plain line, and loading the YAML parser takes longer than the rest of a preview's rule loading.
  if (/^[ \t]*(?:[\p{L}\p{N}][^\n#]*)?$/u.test(value)) return value.trim();
  const { parse } = await import('yaml');
  try {
    return (parse(`value: ${value}`, { schema: 'failsafe', logLevel: 'error' }) as { value: unknown }).value;
  } catch {
    return value.trim();
  }
}
