import { hash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { ignoreErrors } from '../../../util/ignore-errors.ts';
import { findStats, getChangeSignature } from '../paths.ts';
import type { Repository } from './repository.ts';

/** The magic number and the version of a pack index, as in gitformat-pack(5). A table of 256 counts follows. */
const INDEX_HEADER = Buffer.from('ff744f6300000002', 'hex');
const INDEX_IDS_OFFSET = INDEX_HEADER.length + 256 * 4;
const BLOB_TYPE = 3;
const ID_BYTES = { sha1: 20, sha256: 32 };

const PLACEHOLDER_PATTERN = /^# Waybill withholds this content from commands \(blob ([0-9a-f]+)\)\.\n$/;

export interface ObjectFiles {
  /** The path of each pack, without its extension. */
  packs: string[];
  /** The path of each loose object, by ID. */
  looseObjects: Map<string, string>;
}

/** Returns a value that changes whenever an object file is added or removed. */
export function getObjectsSignature({ objectDirectories }: Repository): string {
  return objectDirectories
    .flatMap((directory) => listNames(directory).map((name) => getChangeSignature(`${directory}/${name}`)))
    .join();
}

export function listObjectFiles({ objectDirectories }: Repository): ObjectFiles {
  const files: ObjectFiles = { packs: [], looseObjects: new Map() };
  for (const directory of objectDirectories) {
    // A symlink in a repository that a command created could lead to another repository's objects.
    const subdirectories = listNames(directory).filter((name) => findStats(join(directory, name))?.isDirectory());
    for (const prefix of subdirectories.filter((name) => /^[0-9a-f]{2}$/.test(name)))
      for (const name of listNames(join(directory, prefix)))
        if (/^[0-9a-f]{38,}$/.test(name)) files.looseObjects.set(prefix + name, `${directory}/${prefix}/${name}`);
    if (!subdirectories.includes('pack')) continue;
    for (const name of listNames(join(directory, 'pack')).filter((entry) => entry.endsWith('.idx'))) {
      const pack = join(directory, 'pack', name.slice(0, -'.idx'.length));
      if (findStats(`${pack}.pack`)?.isFile()) files.packs.push(pack);
    }
  }
  return files;
}

/** Returns the IDs in `pack`: all of them, or those that are among `candidates`. */
export function readPackIds(repository: Repository, pack: string, candidates?: Set<string>): string[] {
  const idBytes = ID_BYTES[repository.hashAlgorithm];
  const descriptor = openSync(`${pack}.idx`, 'r');
  try {
    const readBytes = (position: number, length: number): Buffer => {
      const bytes = Buffer.alloc(length);
      readSync(descriptor, bytes, 0, length, position);
      return bytes;
    };
    const header = readBytes(0, INDEX_IDS_OFFSET);
    if (!header.subarray(0, INDEX_HEADER.length).equals(INDEX_HEADER))
      throw new Error(`${pack}.idx is not a version 2 pack index.`);
    const getCount = (firstByte: number): number =>
      firstByte < 0 ? 0 : header.readUInt32BE(INDEX_HEADER.length + firstByte * 4);
    const firstBytes = candidates
      ? new Set(candidates.values().map(getFirstByte))
      : Array.from({ length: 256 }, (_, byte) => byte);
    return [...firstBytes].flatMap((firstByte) => {
      const start = getCount(firstByte - 1);
      const count = getCount(firstByte) - start;
      const bytes = readBytes(INDEX_IDS_OFFSET + start * idBytes, count * idBytes);
      const ids = Array.from({ length: count }, (_, index) =>
        bytes.toString('hex', index * idBytes, (index + 1) * idBytes),
      );
      return candidates ? ids.filter((id) => candidates.has(id)) : ids;
    });
  } finally {
    closeSync(descriptor);
  }
}

export function computeBlobId({ hashAlgorithm }: Repository, content: Buffer): string {
  return hash(hashAlgorithm, Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]));
}

/** Returns the ID of the blob for which `text` is the placeholder, or undefined. */
export function parsePlaceholder(text: string): string | undefined {
  return PLACEHOLDER_PATTERN.exec(text)?.[1];
}

/**
 * Builds a pack that stores a one-line placeholder under each of `ids`. Git does not hash the blobs that it compares,
 * so `git log -p` and `git diff` work and show these lines. Git cannot write such a pack itself.
 */
export function buildPlaceholderPack({ hashAlgorithm }: Repository, ids: string[]): { pack: Buffer; index: Buffer } {
  const sortedIds = ids.toSorted();
  const appendChecksum = (parts: Buffer[]): Buffer => {
    const bytes = Buffer.concat(parts);
    return Buffer.concat([bytes, hash(hashAlgorithm, bytes, 'buffer')]);
  };
  const entries = sortedIds.map((id) => {
    const content = Buffer.from(`# Waybill withholds this content from commands (blob ${id}).\n`);
    // The type and the size take two bytes, which is enough for up to 2,047 bytes of content.
    const header = Buffer.of(0x80 | (BLOB_TYPE << 4) | (content.length & 0x0f), content.length >> 4);
    return Buffer.concat([header, deflateSync(content)]);
  });
  const packHeader = Buffer.concat([Buffer.from('PACK'), encodeIntegers([2, ids.length])]);
  const pack = appendChecksum([packHeader, ...entries]);

  let offset = packHeader.length;
  const offsets = entries.map((entry) => (offset += entry.length) - entry.length);
  const firstBytes = sortedIds.map(getFirstByte);
  const index = appendChecksum([
    INDEX_HEADER,
    encodeIntegers(Array.from({ length: 256 }, (_, byte) => firstBytes.findLastIndex((first) => first <= byte) + 1)),
    Buffer.from(sortedIds.join(''), 'hex'),
    encodeIntegers(entries.map((entry) => crc32(entry))),
    encodeIntegers(offsets),
    pack.subarray(-ID_BYTES[hashAlgorithm]),
  ]);
  return { pack, index };
}

function encodeIntegers(values: number[]): Buffer {
  const bytes = Buffer.alloc(values.length * 4);
  for (const [index, value] of values.entries()) bytes.writeUInt32BE(value, index * 4);
  return bytes;
}

function getFirstByte(id: string): number {
  return Number.parseInt(id.slice(0, 2), 16);
}

export function listNames(directory: string): string[] {
  return ignoreErrors(() => readdirSync(directory)) ?? [];
}
