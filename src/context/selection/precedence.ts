// Decides which view applies when pins and tracked entries of different scope match the same file.
import type { Selector } from '../../contracts/selection.ts';
import type { SelectorMatch } from './match.ts';

/**
 * Returns how specifically `selector` names a file that it matches: a directory by its depth, and the file itself above
 * all directories. A glob has no rank among directories.
 */
function getSpecificity({ type, ...selector }: Selector): number | null {
  if (!('path' in selector)) return null;
  return type !== 'folder' ? Infinity : selector.path === '.' ? 0 : selector.path.split('/').length;
}

/** Gives each pin of a file the view of its most specific pins: the file's own, or else the deepest directory's. */
export function applyMostSpecificView(matches: SelectorMatch[]): SelectorMatch[] {
  const isActivePin = ({ reason, withdrawn, viewRequest }: SelectorMatch): boolean =>
    reason === 'pin' && !withdrawn && viewRequest.whole !== null;
  const winners = new Map<string, { specificity: number; match: SelectorMatch }>();
  for (const match of matches) {
    const specificity = isActivePin(match) && match.selector ? getSpecificity(match.selector) : null;
    if (specificity !== null && specificity >= (winners.get(match.file.path)?.specificity ?? 0)) {
      winners.set(match.file.path, { specificity, match });
    }
  }
  return matches.map((match) => {
    const winner = isActivePin(match) && match.selector && winners.get(match.file.path);
    // Only the file's own pin outranks a glob.
    const isOutranked = winner && (getSpecificity(match.selector!) ?? Number.MAX_VALUE) < winner.specificity;
    return isOutranked
      ? { ...match, viewRequest: { ...match.viewRequest, whole: winner.match.viewRequest.whole } }
      : match;
  });
}

/**
 * Reactivates the excluded `force_full` matches of files that are pinned as a skeleton or an outline, so that the flag
 * applies however the file is selected.
 */
export function applyForceFull(matches: SelectorMatch[], forcedNames: Set<string>): SelectorMatch[] {
  const pinnedPaths = new Set(
    matches
      .filter(
        ({ reason, withdrawn, viewRequest: { whole } }) => reason === 'pin' && !withdrawn && whole && whole !== 'full',
      )
      .map(({ file }) => file.path),
  );
  return matches.map((match) =>
    match.reason === 'tracked' && forcedNames.has(match.name) && pinnedPaths.has(match.file.path)
      ? { ...match, withdrawn: undefined }
      : match,
  );
}
