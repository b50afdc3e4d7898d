// The posting list of one key in one segment, as varints. For each document: its index minus the previous one, the
// term frequency, the byte length of the chunk data, then a (chunk index, frequency) pair for each chunk.

export class PostingWriter {
  readonly bytes: number[] = [];
  #previousDocument = 0;
  #frequency = 0;
  #chunkBytes: number[] = [];
  #chunk = -1;
  #chunkFrequency = 0;

  /** Counts one occurrence in the current document. Returns true for its first. `chunk` must not decrease. */
  addOccurrence(chunk: number): boolean {
    if (chunk !== this.#chunk) {
      this.#flushChunk();
      this.#chunk = chunk;
    }
    this.#chunkFrequency++;
    return this.#frequency++ === 0;
  }

  finishDocument(document: number): void {
    this.#flushChunk();
    writeVarint(this.bytes, document - this.#previousDocument);
    writeVarint(this.bytes, this.#frequency);
    writeVarint(this.bytes, this.#chunkBytes.length);
    for (const byte of this.#chunkBytes) this.bytes.push(byte);
    this.#previousDocument = document;
    this.#frequency = this.#chunkBytes.length = 0;
    this.#chunk = -1;
  }

  #flushChunk(): void {
    if (this.#chunk !== -1) {
      writeVarint(this.#chunkBytes, this.#chunk);
      writeVarint(this.#chunkBytes, this.#chunkFrequency);
    }
    this.#chunkFrequency = 0;
  }
}

/** The decoded postings of one key over all segments, as parallel arrays in ascending document order. */
export class PostingList {
  readonly documents: number[] = [];
  readonly frequencies: number[] = [];
  readonly #chunkOffsets: number[] = [];
  readonly #parts: { bytes: Uint8Array; endPosition: number }[] = [];

  /** Decodes one segment's list. Documents whose `liveFlags` entry is not 1 are skipped. */
  append(bytes: Uint8Array, firstDocument: number, liveFlags: Uint8Array): void {
    const cursor = { bytes, offset: 0 };
    for (let document = firstDocument; cursor.offset < bytes.length;) {
      document += readVarint(cursor);
      const frequency = readVarint(cursor);
      if (liveFlags[document] === 1) {
        this.documents.push(document);
        this.frequencies.push(frequency);
        this.#chunkOffsets.push(cursor.offset);
      }
      const chunkByteLength = readVarint(cursor);
      cursor.offset += chunkByteLength;
    }
    this.#parts.push({ bytes, endPosition: this.documents.length });
  }

  /** Calls `visit` for each chunk of `documents[position]` that contains the key. */
  forEachChunk(position: number, visit: (chunk: number, frequency: number) => void): void {
    const { bytes } = this.#parts.find(({ endPosition }) => position < endPosition)!;
    const cursor = { bytes, offset: this.#chunkOffsets[position]! };
    const endOffset = Math.min(readVarint(cursor) + cursor.offset, bytes.length);
    while (cursor.offset < endOffset) visit(readVarint(cursor), readVarint(cursor));
  }
}

function writeVarint(bytes: number[], value: number): void {
  let rest = value;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest);
}

function readVarint(cursor: { bytes: Uint8Array; offset: number }): number {
  let value = 0;
  for (let shift = 0; ; shift += 7) {
    const byte = cursor.bytes[cursor.offset++] ?? 0;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value >>> 0;
  }
}
