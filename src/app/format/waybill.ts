import type { Problem } from '../../contracts/errors.ts';
import { formatBytes, formatCount, formatExactCount, formatPlural } from '../../contracts/text/format.ts';
import type { Run } from '../../contracts/records.ts';
import type { RunnerCapabilities } from '../../contracts/runner.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { isExplicitItem, isUserExcluded, type WaybillItem, type Waybill } from '../../contracts/waybill.ts';
import {
  formatCarriedItem,
  formatColdCacheWarning,
  formatShortDigest,
  formatItemView,
} from '../../contracts/text/labels.ts';
import type { Preview } from '../context/preview.ts';
import { BUILTIN_RUNNER } from '../wiring/runners.ts';
import { NO_MODEL_BLOCKER, type RunConfig } from '../admission/run-config.ts';
import { formatRequest } from './request.ts';
import { indentLines, formatTable } from './table.ts';

const MAX_LISTED_OMISSIONS = 8;
/** A waybill with more items than this lists only some of them, and counts the rest by group. */
const MAX_LISTED_ITEMS = 60;
const MAX_LISTED_REMARKS = 8;
const SIGN_IN_LABELS = {
  subscription: 'signed in with a subscription',
  api_key: 'signed in with an API key',
  signed_out: 'signed out',
  unknown: 'sign-in unknown',
};

export function formatPreview(preview: Preview, { all = false } = {}): string[] {
  const { setup: runConfig, support: capabilities, waybill } = preview;
  return [
    `Next draft (a preview: nothing is sent) · ${formatRunConfig(runConfig, capabilities)}`,
    ...formatWaybill(waybill, runConfig.runner, all),
    ...(capabilities?.sign_in ? [capabilities.reason, capabilities.enforcement] : []),
    ...formatCacheWarnings(preview, capabilities),
    ...(runConfig.runner
      ? []
      : [`No model is set up, unless Ollama is running, which only a run asks. ${NO_MODEL_BLOCKER.remedy}`]),
  ];
}

export function formatAdmittedRun(run: Run, waybill: Waybill, { all = false } = {}): string[] {
  return [
    `Admitted run ${run.number} of thread ${run.thread} (${run.status}) · ${formatRunConfig(run, null)}`,
    ...formatWaybill(waybill, run.runner, all),
  ];
}

export function formatRunConfig(
  runConfig: Pick<RunConfig, 'runner' | 'model' | 'mode'>,
  capabilities: RunnerCapabilities | null,
): string {
  const runnerLabel =
    runConfig.runner === BUILTIN_RUNNER
      ? runConfig.model
      : [runConfig.runner, runConfig.model].filter(Boolean).join(' ');
  const details = capabilities ? formatRunnerSupport(capabilities) : [];
  return [runnerLabel || 'no model', ...details, `mode ${runConfig.mode}`].join(' · ');
}

/** Formats an external runner's support level and its reported sign-in state. */
export function formatRunnerSupport({ level, sign_in }: RunnerCapabilities): string[] {
  return sign_in ? [level, SIGN_IN_LABELS[sign_in]] : [];
}

/**
 * Formats the summary line shown before each reply. An external runner's items are "handed to" it, because Waybill
 * cannot see what it then sends.
 */
export function formatWaybillSummary(waybill: Waybill, runner: string | null = BUILTIN_RUNNER): string {
  const sentItems = waybill.items.filter((item) => item.status !== 'omitted');
  const deliveries = new Map<string, number>();
  for (const item of sentItems)
    if (item.delivery)
      deliveries.set(formatDelivery(item, runner), (deliveries.get(formatDelivery(item, runner)) ?? 0) + 1);
  const deliverySummary =
    waybill.label === 'admitted' ? [...deliveries].map(([label, count]) => `${count} ${label}`).join(', ') : '';
  const carriedTokens = waybill.carried.reduce((sum, { tokens }) => sum + tokens, 0);
  const { used_tokens: used, limit_tokens: limit, tokenizer } = waybill.budget;
  return [
    formatPlural(sentItems.length, 'item') + (deliverySummary && ` (${deliverySummary})`),
    `${formatCount(used)}${limit === null ? '' : ` of ${formatCount(limit)}`} tokens (${tokenizer})`,
    `${waybill.items.length - sentItems.length} omitted`,
    ...(carriedTokens > 0 ? [`${waybill.carried.length} carried (${formatCount(carriedTokens)} more tokens)`] : []),
  ].join(' · ');
}

/** Formats one line for each omission that the user did not request, up to `maxCount`. */
export function formatOmissions(waybill: Waybill, maxCount: number = MAX_LISTED_OMISSIONS): string[] {
  const omitted = waybill.items.filter(({ omission }) => omission && !isUserExcluded(omission));
  const lines = omitted.slice(0, maxCount).map(formatOmissionLine);
  return omitted.length > maxCount
    ? [...lines, `…and ${omitted.length - maxCount} more. See: waybill context --all`]
    : lines;
}

export function formatOmissionLine({ id, omission }: WaybillItem): string {
  return omission
    ? escapeSingleLine(
        `Omitted (${omission.code}): ${omission.message.includes(id) ? '' : `${id}: `}${formatProblem(omission)}`,
      )
    : '';
}

export function formatProblem({ message, remedy }: Problem): string {
  // `message` may end in a command or a path, so a dash separates it from `remedy`.
  return remedy ? `${message}${/[.?!]$/.test(message) ? ' ' : ' — '}${remedy}` : message;
}

function formatWaybill(waybill: Waybill, runner: string | null, listAll: boolean): string[] {
  const { workspace, items, carried } = waybill;
  const isAbridged = !listAll && items.length > MAX_LISTED_ITEMS;
  const listed = new Set(isAbridged ? selectListedItems(items) : items);
  const remarks = items.flatMap((item) => (item.remark ? [`${escapeSingleLine(item.id)}: ${item.remark}`] : []));
  const unlistedRemarkCount = isAbridged ? remarks.length - MAX_LISTED_REMARKS : 0;
  const rows = items
    .filter((item) => listed.has(item))
    .map((item) => [
      item.kind,
      item.status,
      item.omission?.code ?? formatItemView(item),
      item.omission ? '' : formatExactCount(item.tokens),
      item.omission ? '' : formatBytes(item.sent_bytes),
      formatShortDigest(item.source_digest ?? item.sent_digest),
      item.delivery ? formatDelivery(item, runner) : '',
      item.omission || item.cache === 'unknown' ? '' : item.cache,
      formatItemLabel(item),
    ]);
  const heading = ['KIND', 'STATUS', 'VIEW', 'TOKENS', 'SIZE', 'DIGEST', 'DELIVERY', 'CACHE', 'ITEM'];
  return [
    `${workspace.kind === 'worktree' ? 'Worktree' : 'Checkout'} ${escapeSingleLine(workspace.root)}`,
    ...indentLines(
      items.length > 0
        ? formatTable([heading, ...rows], [3, 4])
        : ['Nothing is selected. Add a file with: waybill pin PATH'],
    ),
    ...indentLines(formatUnlistedItems(items.filter((item) => !listed.has(item)))),
    `${formatWaybillSummary(waybill, runner)} · payload ${formatShortDigest(waybill.digest)}`,
    ...(unlistedRemarkCount > 0
      ? [...remarks.slice(0, MAX_LISTED_REMARKS), `…and ${unlistedRemarkCount} more remarks.`]
      : remarks),
    ...formatOmissions(waybill, isAbridged ? MAX_LISTED_OMISSIONS : Infinity),
    ...carried.map(formatCarriedItem).map(escapeSingleLine),
    ...formatRequest(waybill, listAll),
    ...waybill.remarks,
    ...waybill.blockers.map((blocker) => `Blocked (${blocker.code}): ${formatProblem(blocker)}`),
  ];
}

/** Selects the items that are most worth listing: explicit before automatic ones, patched ones, then the largest. */
function selectListedItems(items: WaybillItem[]): WaybillItem[] {
  const getPriority = (item: WaybillItem): number =>
    isUserExcluded(item.omission) ? 0 : 2 * Number(isExplicitItem(item)) + Number(item.delivery === 'patched');
  return items
    .toSorted((a, b) => getPriority(b) - getPriority(a) || b.tokens - a.tokens)
    .slice(0, MAX_LISTED_ITEMS / 2);
}

function formatUnlistedItems(items: WaybillItem[]): string[] {
  if (items.length === 0) return [];
  const groups = Map.groupBy(items, ({ omission, view }) =>
    omission ? `omitted (${omission.code})` : `in the view ${view}`,
  );
  const lines = [...groups].map(([label, group]) => {
    const tokens = group.reduce((sum, item) => sum + (item.omission ? 0 : item.tokens), 0);
    return `…and ${formatExactCount(group.length)} more ${label}${tokens > 0 ? `, ${formatCount(tokens)} tokens` : ''}`;
  });
  return [...lines, 'List every item with: waybill context --all'];
}

export function formatCacheWarnings(
  { rebuild, coldTokens }: Pick<Preview, 'rebuild' | 'coldTokens'>,
  capabilities: Pick<RunnerCapabilities, 'price'> | null,
): string[] {
  return [
    ...(coldTokens > 0 ? [formatColdCacheWarning(coldTokens, capabilities?.price)] : []),
    ...(rebuild ? [`The context will be rewritten: ${formatRebuild(rebuild)}`] : []),
  ];
}

export function formatRebuild({ reason, item }: NonNullable<Preview['rebuild']>): string {
  return item && !reason.includes(item) ? `${reason} (${escapeSingleLine(item)})` : reason;
}

function formatDelivery({ delivery }: WaybillItem, runner: string | null): string {
  return delivery === 'sent' && runner !== null && runner !== BUILTIN_RUNNER ? `handed to ${runner}` : (delivery ?? '');
}

function formatItemLabel({ id, aliases, encoding, drift }: WaybillItem): string {
  const details = [
    aliases?.length ? `also ${aliases.join(', ')}` : '',
    encoding?.charset && encoding.charset !== 'utf-8' ? encoding.charset : '',
    drift === 'same' ? '' : `${drift} on disk since`,
  ].filter(Boolean);
  return details.length > 0 ? `${id} (${details.join('; ')})` : id;
}
