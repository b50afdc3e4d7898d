// Finds known secret values in text, also in the encodings in which programs print them.
import { computeDigest } from '../util/digest.ts';
import { findPatternSpans, KNOWN_VALUE_RULE, type SecretSpan } from './findings.ts';

/** A shorter value is too likely to be ordinary text. */
const MIN_VALUE_LENGTH = 8;
/** The lines of a multi-line value, such as a private key, are secret from this length. */
const MIN_LINE_LENGTH = 32;
const GRAM_BYTES = 4;
const MAX_STRIDE = 32;

export class KnownValues {
  /** Identifies the set of values, so that a file found to contain none need not be searched again. */
  readonly fingerprint: string;
  readonly #secrets: string[];
  /** Both are computed on first use, which a warm `pack` never reaches. */
  #forms: { literal: string[]; encoded: string[] } | undefined;
  #filter: ReturnType<typeof createByteFilter> | undefined;

  constructor(values: string[]) {
    this.#secrets = [...new Set(values)].filter((value) => value.length >= MIN_VALUE_LENGTH).sort();
    this.fingerprint = computeDigest(JSON.stringify(this.#secrets)).slice(-12);
  }

  /** Returns whether the UTF-8 `bytes` contain a value. */
  occursIn(bytes: Uint8Array): boolean {
    if (this.#secrets.length === 0) return false;
    return (this.#filter ??= createByteFilter(Object.values(this.#getForms()).flat()))(bytes);
  }

  findSpans(text: string): SecretSpan[] {
    if (this.#secrets.length === 0) return [];
    const { literal, encoded } = this.#getForms();
    // Programs wrap or group base64 and hex with white space.
    const compactText = text.replace(/\s+/g, '');
    return [
      ...literal.filter((form) => text.includes(form)).map((form) => RegExp.escape(form)),
      ...encoded
        .filter((form) => compactText.includes(form))
        .map((form) => Array.from(form, (character) => RegExp.escape(character)).join('\\s*')),
    ].flatMap((source) => findPatternSpans(text, KNOWN_VALUE_RULE, new RegExp(source, 'dg')));
  }

  #getForms(): { literal: string[]; encoded: string[] } {
    return (this.#forms ??= {
      literal: [...new Set(this.#secrets.flatMap(getLiteralForms))],
      encoded: this.#secrets.flatMap(getEncodedForms),
    });
  }
}

function getLiteralForms(value: string): string[] {
  const lines = value.split('\n').filter((line) => line.length >= MIN_LINE_LENGTH && !line.startsWith('-----'));
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed()), ...lines];
}

/** Base64 has one form for each offset of `value` in a group of 3 bytes, without the characters that neighbours affect. */
function getEncodedForms(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64Forms = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [...base64Forms, bytes.toString('hex'), bytes.toString('hex').toUpperCase()];
}

/**
 * Returns a test for whether bytes contain any of `forms`. It reads one 4-byte gram per stride, where the stride is short
 * enough that a gram falls inside every occurrence, and compares a form only where the gram belongs to it.
 */
function createByteFilter(forms: string[]): (bytes: Uint8Array) => boolean {
  const needles = forms.map((form) => Buffer.from(form));
  const stride = needles.reduce((shortest, { length }) => Math.min(shortest, length - GRAM_BYTES + 1), MAX_STRIDE);
  const hashGram = (gram: number): number => Math.imul(gram, 0x9e3779b1) >>> 16;
  const isKnownHash = new Uint8Array(1 << 16);
  const occurrences = new Map<number, { needle: Buffer; offset: number }[]>();
  for (const needle of needles) {
    for (let offset = 0; offset < stride; offset++) {
      const gram = needle.readInt32LE(offset);
      isKnownHash[hashGram(gram)] = 1;
      occurrences.getOrInsert(gram, []).push({ needle, offset });
    }
  }
  const matchesAt = (bytes: Uint8Array, index: number, gram: number): boolean =>
    occurrences
      .get(gram)
      ?.some(({ needle, offset }) => needle.every((byte, i) => bytes[index - offset + i] === byte)) ?? false;
  return (bytes) => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    for (let index = 0, last = bytes.length - GRAM_BYTES; index <= last; index += stride) {
      const gram = view.getInt32(index, true);
      if (isKnownHash[hashGram(gram)] === 1 && matchesAt(bytes, index, gram)) return true;
    }
    return false;
  };
}
