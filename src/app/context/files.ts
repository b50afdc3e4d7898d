import type { TrackFlags } from '../../config/tracked-files.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { type SelectionDirective, EMPTY_SELECTION } from '../../contracts/selection.ts';
import { getItemPath, type Waybill } from '../../contracts/waybill.ts';
import type { OmissionCode } from '../../contracts/error-codes/context.ts';
import { composeContext } from '../../context/compose/compose.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import { createPathSelector, createSelectorMatcher } from '../../context/selection/selectors.ts';
import { readSourceText } from '../../context/derive/source.ts';
import { type CodeSymbol, listSymbols } from '../../context/views/symbols.ts';
import { listFiles } from '../../workspace/fs/list-files.ts';

/** A directory is counted in batches, so that its file bodies are never all in memory. */
const BATCH_SIZE = 400;

/** Returns the flags of each tracked file in `waybill`. As in composition, the last matching entry wins. */
export function getTrackedFileFlags(
  { workspace, settings }: WorkspaceContext,
  waybill: Waybill,
): [string, Required<TrackFlags>][] {
  const paths = new Set(waybill.items.flatMap((item) => getItemPath(item) ?? []));
  const flags = new Map<string, Required<TrackFlags>>();
  for (const { path, auto_aggregate, force_full } of settings.tracked_files) {
    const covered = paths.has(path)
      ? [path]
      : [...paths].filter(createSelectorMatcher(createPathSelector(workspace, path)));
    for (const coveredPath of covered) flags.set(coveredPath, { auto_aggregate, force_full });
  }
  return [...flags];
}

/** The tokens that pinning a file or directory in full would add. `omitted` is set for a file that would be omitted. */
export interface PathTokenCount {
  tokens: number;
  omitted: OmissionCode | null;
}

/** Counts the tokens of each of `paths`. A directory has a trailing slash. Uses the composer and its cache. */
export async function countPathTokens(
  scope: WorkspaceContext,
  paths: string[],
  signal?: AbortSignal,
): Promise<PathTokenCount[]> {
  const isDirectory = (path: string): boolean => path.endsWith('/');
  const listing = paths.some(isDirectory) ? await listFiles(scope.workspace.root) : [];
  const filesPerPath: string[][] = [];
  for (const path of paths) {
    filesPerPath.push(isDirectory(path) ? listing.filter((file) => file.startsWith(path)) : [path]);
    await yieldToEventLoop();
  }
  const files = [...new Set(filesPerPath.flat())];
  const tokenCounts = new Map<string, PathTokenCount>();
  for (let start = 0; start < files.length; start += BATCH_SIZE) {
    const { items } = await composeFilesOnly(scope, files.slice(start, start + BATCH_SIZE), signal);
    for (const { id, aliases = [], tokens, omission } of items) {
      for (const name of [id, ...aliases]) tokenCounts.set(name, { tokens, omitted: omission?.code ?? null });
    }
  }
  return paths.map((path, index) => ({
    tokens: filesPerPath[index]!.reduce((sum, file) => sum + (tokenCounts.get(file)?.tokens ?? 0), 0),
    omitted: tokenCounts.get(path)?.omitted ?? null,
  }));
}

/** Returns the symbols that `path#Symbol` can select. Empty for a file that is withheld or has no parser. */
export async function listFileSymbols(scope: WorkspaceContext, path: string): Promise<CodeSymbol[]> {
  const file = await readSourceText(scope, path);
  return (file.ok && (await listSymbols(file.path, Buffer.from(file.text)))) || [];
}

async function composeFilesOnly(scope: WorkspaceContext, files: string[], signal?: AbortSignal): Promise<Waybill> {
  const choices = files.map((path): SelectionDirective => ({
    action: 'pin',
    selector: { type: 'file', path },
    view: 'full',
  }));
  const { waybill } = await composeContext({
    scope,
    selection: { ...EMPTY_SELECTION, choices },
    mode: 'ask',
    tier: 'full',
    limit: { tokens: null, bytes: null },
    images: true,
    background: true,
    automatic: { tracked: false, rules: false, skillList: false },
    getBody: () => new Uint8Array(),
    signal,
  });
  return waybill;
}
