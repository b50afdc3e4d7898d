// Keeps a run's current snapshot on disk, so that its changes can be found after its process was killed.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { Digest } from '../../contracts/waybill.ts';
import type { FileCapture } from './capture.ts';
import type { Snapshot } from './snapshot.ts';

const MANIFEST_NAME = 'manifest';
const CONTENT_SUFFIX = '.content';

export interface SavedSnapshot<Metadata> {
  snapshot: Snapshot;
  metadata: Metadata;
}

/** A private directory with one snapshot. File content that an earlier snapshot saved is not written again. */
export class SnapshotStorage<Metadata> {
  readonly #directory: string;
  readonly #savedDigests = new Set<Digest>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  get hasSnapshot(): boolean {
    return existsSync(join(this.#directory, MANIFEST_NAME));
  }

  save({ snapshot, metadata }: SavedSnapshot<Metadata>): void {
    const content = new Map<Digest, Uint8Array>();
    const manifest = mapCaptures(snapshot, ({ bytes, ...capture }) => {
      if (bytes && !this.#savedDigests.has(capture.digest!)) content.set(capture.digest!, bytes);
      return capture;
    });
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    if (content.size > 0) this.#writeFile(`${this.#savedDigests.size}${CONTENT_SUFFIX}`, content);
    for (const digest of content.keys()) this.#savedDigests.add(digest);
    this.#writeFile(MANIFEST_NAME, { snapshot: manifest, metadata });
  }

  load(): SavedSnapshot<Metadata> {
    const readFile = <T>(name: string): T => deserialize(readFileSync(join(this.#directory, name)));
    const contentNames = readdirSync(this.#directory).filter((name) => name.endsWith(CONTENT_SUFFIX));
    const content = new Map(contentNames.flatMap((name) => [...readFile<Map<Digest, Uint8Array>>(name)]));
    const { snapshot, metadata } = readFile<SavedSnapshot<Metadata>>(MANIFEST_NAME);
    const addBytes = (capture: FileCapture): FileCapture =>
      capture.unstoredReason ? capture : { ...capture, bytes: content.get(capture.digest!) };
    return { snapshot: mapCaptures(snapshot, addBytes), metadata };
  }

  /** Removes the snapshot, and keeps its content for the next one. */
  clear(): void {
    rmSync(join(this.#directory, MANIFEST_NAME), { force: true });
  }

  remove(): void {
    this.clear();
    rmSync(this.#directory, { recursive: true, force: true });
  }

  /** There is no fsync: the file only has to outlive this process, and a command waits for the write. */
  #writeFile(name: string, value: unknown): void {
    const partialPath = join(this.#directory, 'partial');
    writeFileSync(partialPath, serialize(value), { mode: 0o600 });
    renameSync(partialPath, join(this.#directory, name));
  }
}

function mapCaptures(snapshot: Snapshot, mapCapture: (capture: FileCapture) => FileCapture): Snapshot {
  const { captures, repository } = snapshot;
  return {
    ...snapshot,
    captures: new Map(captures.entries().map(([path, capture]) => [path, capture && mapCapture(capture)])),
    repository: repository && {
      ...repository,
      nested: new Map(repository.nested.entries().map(([path, nested]) => [path, mapCaptures(nested, mapCapture)])),
    },
  };
}
