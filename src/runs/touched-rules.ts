// Delivers the rule files of directories that the agent's tools touch during a run.
import { posix } from 'node:path';
import { composeTouchedRules } from '../context/instructions/touched-rules.ts';
import type { Ledger, Placement } from '../contracts/ledger.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import { type ContextBlock, getItemKey, type WaybillItem } from '../contracts/waybill.ts';
import { getLatestCopies } from '../conversation/ledger/copies.ts';
import { EMPTY_LEDGER } from '../conversation/ledger/plan.ts';
import { getFileReads } from '../conversation/ledger/reads.ts';
import { formatSystemNote } from '../conversation/request/system-note.ts';
import { quoteString } from '../context/compose/render.ts';
import type { RunRecorder } from './recorder.ts';

/**
 * Appends the rules that apply to the file `path` and that the conversation lacks, and adds them to the run's waybill
 * and admission. The ledger remembers `path`, so that later runs select the same rules.
 */
export async function deliverTouchedRules(recorder: RunRecorder, scope: WorkspaceContext, path: string): Promise<void> {
  const { store, run } = recorder;
  const { waybill: rules, payload } = await composeTouchedRules(scope, [path]);
  const waybill = store.runs.getWaybill(run);
  const ruleKeys = new Set(waybill.items.filter(({ reasons }) => reasons.includes('rule')).map(getItemKey));
  const newItems = rules.items.filter((item) => !ruleKeys.has(getItemKey(item)));
  if (newItems.length === 0) return;

  recorder.write(() => {
    const ledger = store.threads.state.get(run.thread, 'ledger') ?? EMPTY_LEDGER;
    const isPresent = createPresenceCheck(recorder, ledger);
    const absentItems = newItems.filter((item) => !isPresent(item));
    const addedTokens = absentItems.reduce((sum, item) => sum + item.tokens, 0);
    const { budget } = waybill;
    const isWithinBudget = budget.used_tokens + addedTokens <= (budget.limit_tokens ?? Infinity);
    const items = absentItems.map((item) => (isWithinBudget || item.omission ? item : omitOverBudget(item)));
    const sentKeys = new Set(items.filter(({ omission }) => !omission).map(getItemKey));
    const blocks = payload.blocks.filter(({ key }) => sentKeys.has(key));

    for (const { digest } of blocks) store.bodies.put(run.thread, payload.getBody(digest), digest);
    const placements = createPlacements(blocks, items, store.messages.getNextSeq(run.thread));
    store.threads.state.set(run.thread, 'ledger', {
      ...ledger,
      placements: [...ledger.placements, ...placements],
      touchedPaths: isWithinBudget ? addTouchedPath(ledger.touchedPaths ?? [], path) : ledger.touchedPaths,
    });
    store.runs.addBlocks(run, blocks);
    const itemKeys = new Set(items.map(getItemKey));
    store.runs.setWaybill(run, {
      ...waybill,
      items: [...waybill.items.filter((item) => !itemKeys.has(getItemKey(item))), ...items],
      budget: {
        ...budget,
        used_tokens: items.reduce((sum, item) => sum + item.tokens, budget.used_tokens),
        used_bytes: items.reduce((sum, item) => sum + item.sent_bytes, budget.used_bytes),
      },
    });
    for (const { omission } of items) if (omission) recorder.notice(omission);
  });
}

/** Returns a test for whether the model already has an item's text: as any item, or from reading the file. */
function createPresenceCheck({ store, run }: RunRecorder, ledger: Ledger): (item: WaybillItem) => boolean {
  const copies = getLatestCopies(ledger);
  const ruleDigests = [...copies.values()].flatMap(({ block }) => (block.kind === 'rule' ? block.digest : []));
  const reads = getFileReads(ledger, store.messages.listActive(run.thread)).filter(({ whole }) => whole);
  return (item) =>
    copies.has(getItemKey(item)) ||
    ruleDigests.includes(item.sent_digest ?? '') ||
    reads.some(({ path, source_digest }) => path === item.id && source_digest === item.source_digest);
}

function createPlacements(blocks: ContextBlock[], items: WaybillItem[], before: number): Placement[] {
  const notices = items.flatMap(({ id, omission }): Placement[] => {
    const text = formatSystemNote(
      `The rule file ${quoteString(id)} applies here, but was left out: ${omission?.code}.`,
    );
    return omission ? [{ before, form: 'notice', topic: `omitted ${id}`, text }] : [];
  });
  return [...blocks.map((block): Placement => ({ before, form: 'body', block })), ...notices];
}

function omitOverBudget(item: WaybillItem): WaybillItem {
  const omission = {
    code: 'over_budget',
    message: `The rule file ${item.id} has ${item.tokens} tokens, which do not fit in the rest of the budget.`,
    remedy: 'Raise the budget, or /drop some context.',
  } as const;
  return {
    ...item,
    status: 'omitted',
    omission,
    lines: [],
    sent_digest: null,
    sent_bytes: 0,
    tokens: 0,
    delivery: null,
  };
}

/** Keeps one path for each directory. */
function addTouchedPath(paths: string[], path: string): string[] {
  return paths.some((other) => posix.dirname(other) === posix.dirname(path)) ? paths : [...paths, path];
}
