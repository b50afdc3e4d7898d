import { hashTerm } from '../analysis/phrase-filter.ts';
import { findIdentifiers, getCompoundTerm, getWordTerms } from '../analysis/terms.ts';
import { PostingWriter } from './postings.ts';

/** The result of splitting and stemming one identifier, which is cached because identifiers repeat. */
interface AnalyzedIdentifier {
  writers: PostingWriter[];
  wordHashes: number[];
}

/** Accumulates the postings of consecutive documents in memory. */
export class PostingsBuilder {
  readonly #writers = new Map<string, PostingWriter>();
  readonly #identifiers = new Map<string, AnalyzedIdentifier>();
  #documentWriters: PostingWriter[] = [];
  #documentCount = 0;

  /** Adds one occurrence of `key` to the current document. A `chunk` of -1 records no chunk. */
  addKey(key: string, chunk = -1): void {
    this.#addOccurrence(this.#getWriter(key), chunk);
  }

  /** Adds the terms of `text` to the current document, and appends the hash of each word to `wordHashes`. */
  addText(text: string, chunk: number, wordHashes: number[]): void {
    for (const identifier of findIdentifiers(text)) {
      const analyzed = this.#identifiers.get(identifier) ?? this.#analyzeIdentifier(identifier);
      for (const writer of analyzed.writers) this.#addOccurrence(writer, chunk);
      for (const hash of analyzed.wordHashes) wordHashes.push(hash);
    }
  }

  finishDocument(): void {
    for (const writer of this.#documentWriters) writer.finishDocument(this.#documentCount);
    this.#documentWriters = [];
    this.#documentCount++;
  }

  /** Yields the encoded lists in key order, which is the fastest order to insert. */
  *encodePostings(): Generator<[key: string, bytes: Uint8Array]> {
    for (const key of [...this.#writers.keys()].sort()) yield [key, new Uint8Array(this.#writers.get(key)!.bytes)];
  }

  #addOccurrence(writer: PostingWriter, chunk: number): void {
    if (writer.addOccurrence(chunk)) this.#documentWriters.push(writer);
  }

  #getWriter(key: string): PostingWriter {
    return this.#writers.getOrInsertComputed(key, () => new PostingWriter());
  }

  #analyzeIdentifier(identifier: string): AnalyzedIdentifier {
    const words = getWordTerms(identifier);
    const compound = getCompoundTerm(identifier);
    const terms = compound === null ? words : [...words, compound];
    const analyzed = { writers: terms.map((term) => this.#getWriter(term)), wordHashes: words.map(hashTerm) };
    this.#identifiers.set(identifier, analyzed);
    return analyzed;
  }
}
