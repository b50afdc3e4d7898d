import { DEFAULT_PROJECT_SETTINGS } from '../../config/project.ts';
import {
  getItemPath,
  HOME_PREFIX,
  type Digest,
  type DriftStatus,
  type WaybillItem,
  type Workspace,
} from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import { readConfinedFile } from '../../workspace/fs/read.ts';
import { readPersonalFile } from '../instructions/personal.ts';

/**
 * Returns `items` with `drift` recomputed from the current state of the disk. Personal files are compared only if
 * `personalDirectory` is set.
 */
export function refreshDrift(workspace: Workspace, items: WaybillItem[], personalDirectory?: string): WaybillItem[] {
  return items.map((item) => {
    const path = item.path ?? item.id;
    const isPersonal = personalDirectory && item.source_digest && path.startsWith(HOME_PREFIX);
    if (!isPersonal) return { ...item, drift: detectItemDrift(workspace, item) };
    const file = readPersonalFile({ personalDirectory, settings: DEFAULT_PROJECT_SETTINGS }, path);
    return {
      ...item,
      drift: !file.ok ? 'missing' : computeDigest(file.bytes) === item.source_digest ? 'same' : 'changed',
    };
  });
}

function detectItemDrift(workspace: Workspace, item: WaybillItem): DriftStatus {
  const path = getItemPath(item);
  if (path === null) return 'same';
  // An item that was never read has no digest to compare, and a withheld file is not opened for this check.
  if (item.source_digest === null) {
    const hasAppeared = item.omission?.code === 'missing' && readConfinedFile(workspace, path).ok;
    return hasAppeared ? 'changed' : 'same';
  }
  return detectFileDrift(workspace, path, item.source_digest);
}

/** Compares the file at `path` on disk with `digest`. */
export function detectFileDrift(workspace: Workspace, path: string, digest: Digest | null): DriftStatus {
  const file = readConfinedFile(workspace, path);
  if (file.ok) return computeDigest(file.bytes) === digest ? 'same' : 'changed';
  return resolveConfinedPath(workspace, path).ok ? 'changed' : 'missing';
}
