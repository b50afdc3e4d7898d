// Mutations of the selection. They apply to the open thread, or to the whole project if no thread is open.
import type { Tier } from '../../src/contracts/selection.ts';
import { type WaybillItem, getItemPath } from '../../src/contracts/waybill.ts';
import { confirmAllow } from './secret-findings.tsx';
import { COMMON_CHARSETS } from '../../src/contracts/text/charsets.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { RemedyAction } from '../ui/remedy-context.ts';
import { isCharsetInDoubt } from './items.ts';
import { getApiClient, runMutation } from '../api/query-client.ts';
import { getDraftStore } from '../composer/draft.ts';
import { executeSlashCommand, runSlashCommand } from '../composer/actions.ts';
import { getCurrentRoute } from '../shell/router.ts';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import type { DraftPreview } from './use-draft-preview.ts';

const MAX_FIT_WORDS = 200;

export interface TrackingFlags {
  auto_aggregate: boolean;
  force_full: boolean;
}

export function pinSelector(selector: string, view?: Tier): Promise<unknown> {
  return runMutation((api) =>
    api.context.pin.$post({ json: { thread: getCurrentRoute().thread, selectors: [selector], view } }),
  );
}

/** Removes a pin made in the current scope. A file that a broader pin selects is dropped instead. */
export function unpinSelector(selector: string, next: DraftPreview): Promise<unknown> {
  const scopedSelectors = findScopedSelectors(next.pins.pins, selector);
  const json = {
    thread: getCurrentRoute().thread,
    selectors: scopedSelectors.length > 0 ? scopedSelectors : [selector],
  };
  return runMutation((api) => api.context[scopedSelectors.length > 0 ? 'unpin' : 'drop'].$post({ json }));
}

export function trackSelector(selector: string, flags: Partial<TrackingFlags>): Promise<unknown> {
  return runMutation((api) => api.context.track.$post({ json: { selectors: [selector], ...flags } }));
}

export function untrackSelector(selector: string): Promise<unknown> {
  return runMutation((api) => api.context.untrack.$post({ json: { selectors: [selector] } }));
}

/** Returns the action that resolves an item's omission, or null if there is none. */
export function findRemedyAction(item: WaybillItem, next: DraftPreview): RemedyAction | null {
  const path = getItemPath(item);
  const { thread } = getCurrentRoute();
  if (!item.omission || path === null) return null;
  switch (item.omission.code) {
    case 'secret':
      return { title: 'Allow…', run: () => confirmAllow(path) };
    case 'ambiguous_encoding':
    case 'malformed_encoding':
      if (isCharsetInDoubt(item)) return { title: 'Set charset…', run: () => promptForCharset(path, item) };
      return findExclusionAction(path, item, next);
    case 'generated':
      return { title: 'Pin it', run: () => pinSelector(path) };
    case 'not_aggregated':
      return { title: 'Include', run: () => trackSelector(path, { auto_aggregate: true }) };
    case 'dropped': {
      const selectors = findScopedSelectors(next.pins.drops, path);
      const hasDropInScope = selectors.length > 0;
      return {
        title: 'Restore',
        run: () =>
          hasDropInScope
            ? runMutation((api) => api.context.unpin.$post({ json: { thread, selectors } }))
            : pinSelector(path),
      };
    }
    case 'over_budget':
      if (item.reasons.includes('pin') && item.view === 'full')
        return { title: 'Pin its outline', run: () => pinSelector(path, 'outline') };
      return { title: 'Raise the budget…', run: promptForBudget };
    default:
      return findExclusionAction(path, item, next);
  }
}

function findExclusionAction(path: string, item: WaybillItem, next: DraftPreview): RemedyAction | null {
  if (item.reasons.includes('pin')) return { title: 'Unpin', run: () => unpinSelector(path, next) };
  if (!item.reasons.includes('tracked')) return null;
  if (item.omission?.code === 'missing') return { title: 'Untrack', run: () => untrackSelector(path) };
  return { title: 'Leave out', run: () => trackSelector(path, { auto_aggregate: false }) };
}

function promptForCharset(path: string, { omission }: WaybillItem): void {
  const suggested = /= "([\w-]+)" under/.exec(omission?.remedy ?? '')?.[1];
  openConfirmDialog({
    title: `Charset of ${escapeSingleLine(path)}`,
    detail: `${omission?.message}\nYour choice is saved in .waybill/project.toml.`,
    input: {
      label: 'Charset',
      options: COMMON_CHARSETS,
      value: COMMON_CHARSETS.find((charset) => charset === suggested),
    },
    action: 'Save',
    run: (charset) => getApiClient().files.charset.$put({ json: { path, charset } }),
  });
}

/** Narrows views until the selection fits the budget. The draft's text decides which files are least relevant. */
export function fitSelection(): Promise<void> {
  const route = getCurrentRoute();
  // Only words are passed, so that the text cannot be read as a flag.
  const words =
    getDraftStore(route)
      .get()
      .text.match(/[\p{L}\p{N}_./]+/gu) ?? [];
  return runSlashCommand(['/fit', ...words.slice(0, MAX_FIT_WORDS), ...(route.thread ? [] : ['--project'])].join(' '));
}

export function promptForBudget(): void {
  openConfirmDialog({
    title: 'Budget for this thread',
    input: { label: 'Tokens', placeholder: '128k' },
    action: 'Set',
    run: (tokens) => executeSlashCommand(`/budget ${tokens}`),
  });
}

/** Returns the selectors in the current scope that refer to `path`, or to a range or symbol in it. */
function findScopedSelectors(entries: { selector: string; scope: string }[], path: string): string[] {
  const currentScope = getCurrentRoute().thread ? 'thread' : 'project';
  const matchesPath = (selector: string): boolean =>
    selector.startsWith(path) && /^(?::\d+-\d+|#[^/]+)?$/.test(selector.slice(path.length));
  return entries
    .filter(({ selector, scope }) => scope === currentScope && matchesPath(selector))
    .map(({ selector }) => selector);
}
