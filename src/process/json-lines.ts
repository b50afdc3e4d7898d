export type ParsedLine =
  | { type: 'message'; message: Record<string, unknown> }
  | { type: 'garbage'; text: string }
  | { type: 'too_long' };

/** Splits a byte stream into JSON objects, one per line, in time and memory linear in the longest line. */
export class JsonLinesParser {
  readonly #maxBytes: number;
  #chunks: Buffer[] = [];
  #byteCount = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /**
   * Returns the lines that `chunk` completes. A line is reported as too long once, as soon as it exceeds `maxBytes`.
   */
  push(chunk: Buffer): ParsedLine[] {
    const lines: ParsedLine[] = [];
    for (let from = 0; from < chunk.length;) {
      const newline = chunk.indexOf(0x0a, from);
      const to = newline < 0 ? chunk.length : newline;
      const wasWithinLimit = this.#byteCount <= this.#maxBytes;
      this.#byteCount += to - from;
      if (this.#byteCount <= this.#maxBytes) this.#chunks.push(chunk.subarray(from, to));
      else if (wasWithinLimit) {
        this.#chunks = [];
        lines.push({ type: 'too_long' });
      }
      if (newline >= 0) lines.push(...this.end());
      from = to + 1;
    }
    return lines;
  }

  /** Ends the current line. */
  end(): ParsedLine[] {
    const text = Buffer.concat(this.#chunks).toString('utf8').trim();
    this.#chunks = [];
    this.#byteCount = 0;
    return text ? [parseLine(text)] : [];
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function parseLine(text: string): ParsedLine {
  try {
    const message: unknown = JSON.parse(text);
    if (isRecord(message) && (typeof message.method === 'string' || 'id' in message))
      return { type: 'message', message };
  } catch {
    // Reported below, with the text.
  }
  return { type: 'garbage', text };
}
