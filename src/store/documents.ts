// Stores JSON values as bodies, split so that a changed version adds only the parts that changed.
import { crc32 } from 'node:zlib';
import type { Digest } from '../contracts/waybill.ts';
import type { BodyRepository } from './tables/bodies.ts';

/** An array whose JSON is longer than this is stored in chunks. */
const MAX_INLINE_CHARS = 1024;
/** A chunk ends, on average, after this much JSON. */
const TARGET_CHUNK_CHARS = 2048;
const MAX_CHUNK_CHARS = 4 * TARGET_CHUNK_CHARS;

/** Replaces a large array. `$chunks` lists the digests of its parts, and is itself chunked if it is large. */
interface ChunkedArray {
  $chunks: Digest[] | ChunkedArray;
}

/** Stores `value`, and returns the digest that `readDocument` takes. Call it inside a transaction. */
export function writeDocument(bodies: BodyRepository, thread: string, value: object): Digest {
  const serializeArray = (array: unknown[]): string => {
    const elements = array.map((element) => JSON.stringify(element));
    const inline = `[${elements.join(',')}]`;
    if (inline.length <= MAX_INLINE_CHARS) return inline;
    const digests = splitIntoChunks(elements).map((chunk) => bodies.put(thread, `[${chunk.join(',')}]`));
    return `{"$chunks":${serializeArray(digests)}}`;
  };
  const properties = Object.entries(value)
    .filter(([, property]) => property !== undefined)
    .map(([key, property]) => {
      return `${JSON.stringify(key)}:${Array.isArray(property) ? serializeArray(property) : JSON.stringify(property)}`;
    });
  return bodies.put(thread, `{${properties.join(',')}}`);
}

/** Reads a value that `writeDocument` stored, or a plain JSON body. */
export function readDocument<Value>(bodies: BodyRepository, thread: string, digest: Digest): Value {
  const parseBody = (name: Digest): object => JSON.parse(bodies.getText(thread, name));
  const expandChunks = (property: unknown): unknown =>
    isChunkedArray(property) ? (expandChunks(property.$chunks) as Digest[]).flatMap(parseBody) : property;
  const properties = Object.entries(parseBody(digest)).map(([key, property]) => [key, expandChunks(property)]);
  return Object.fromEntries(properties);
}

/** Ends a chunk where an element's own checksum says so. An insertion therefore leaves all other chunks unchanged. */
function splitIntoChunks(elements: string[]): string[][] {
  const chunks: string[][] = [];
  let chunkChars = Infinity;
  for (const element of elements) {
    if (chunkChars >= MAX_CHUNK_CHARS) {
      chunks.push([]);
      chunkChars = 0;
    }
    chunks.at(-1)!.push(element);
    chunkChars += crc32(element) % TARGET_CHUNK_CHARS < element.length ? Infinity : element.length;
  }
  return chunks;
}

function isChunkedArray(value: unknown): value is ChunkedArray {
  return typeof value === 'object' && value !== null && '$chunks' in value;
}
