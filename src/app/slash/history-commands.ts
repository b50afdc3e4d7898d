import { createUsageError, WaybillError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { Run } from '../../contracts/records.ts';
import * as admission from '../admission/submit.ts';
import { formatMessages } from '../format/lists.ts';
import { formatThreads } from '../format/threads.ts';
import { listProjectThreads } from '../threads/thread-records.ts';
import { findThreadIdByPrefix } from '../../store/search/thread-queries.ts';
import { formatApplyResult, formatNames, formatRedoResult, formatUndoResult } from '../format/changes.ts';
import { formatDiffs, formatEvidence, formatRuns } from '../format/run.ts';
import { loadThreadDiffs } from '../threads/diffs.ts';
import * as history from '../threads/history.ts';
import { requireThread } from '../project/location.ts';
import { requireRun } from '../context/preview.ts';
import * as threading from '../threads/threads.ts';
import { previewUndo, redoThread, undoThread } from '../threads/undo.ts';
import * as worktrees from '../threads/worktrees.ts';
import type { SlashSession, SlashCall, SlashHandler } from './session.ts';

const MAX_ROWS = 30;

export const compact: SlashHandler = async ({ app, location, ensureThread: thread }) => ({
  run: await admission.submitCompaction(app, location, thread()),
});

export const forget: SlashHandler = ({ app, location, ensureThread: thread }) => ({
  lines: [
    `Forgot ${formatPlural(history.clearThreadHistory(app, location, thread()), 'message')}. Pins, notes, rules and injections stay.`,
    'To bring them back: /undo',
  ],
});

export const remove: SlashHandler = ({ app, location, draft, words, ensureThread: thread }) => {
  if (words.length > 0)
    return { lines: [`Removed ${formatPlural(history.removeMessages(app, location, thread(), words), 'message')}.`] };
  return {
    lines: formatMessages(draft.thread ? app.store.messages.listActive(draft.thread) : []),
  };
};

export const undo: SlashHandler = async (call) => {
  const { app, location, flags } = call;
  const [thread, run] = [call.ensureThread(), findRunArgument(call)];
  const preview = flags.has('ask') && !flags.has('all') ? await previewUndo(app, location, thread, run) : undefined;
  if (preview && preview.others.length > 0) {
    const line = `/undo ${preview.number}`;
    return {
      lines: [`These files changed while a command of run ${preview.number} ran: ${formatNames(preview.others)}`],
      confirm: {
        question: 'Undo those changes too?',
        line: `${line} --all`,
        alternative: { label: 'Undo the edits only', line },
      },
    };
  }
  const result = await undoThread(app, location, thread, { run, others: flags.has('all') });
  const confirm = {
    question: `Restore ${result.others.length === 1 ? 'that file' : 'those files'} too?`,
    line: `/undo ${result.number} --all`,
  };
  return { lines: formatUndoResult(result, '/redo'), confirm: result.others.length > 0 ? confirm : undefined };
};

export const redo: SlashHandler = async (call) => ({
  lines: formatRedoResult(await redoThread(call.app, call.location, call.ensureThread(), findRunArgument(call))),
});

export const diff: SlashHandler = async (call) => ({
  format: 'diff',
  lines: formatDiffs(
    call.draft.thread ? await loadThreadDiffs(call.app, call.location, call.draft.thread, findRunArgument(call)) : [],
  ),
});

export const retry: SlashHandler = async ({ app, location, draft, words, ensureThread: thread }) => ({
  run: await admission.retryRun(app, location, requireRun(app, location, thread(), words[0]), {
    approvals: draft.approvals,
  }),
});

export const readmit: SlashHandler = async (call) => {
  const { app, location } = call;
  const requestedRun = findRunArgument(call);
  const queued = app.store.runs
    .listUnfinished(call.ensureThread())
    .flatMap(({ id, status }) => (status === 'queued' ? [app.store.runs.require(id)] : []));
  const runs = requestedRun ? [requestedRun] : queued;
  if (runs.length === 0) throw createUsageError('not_queued', 'No run is queued.');
  for (const run of runs) await admission.readmitRun(app, location, run);
  return { lines: [`Admitted ${formatPlural(runs.length, 'queued run')} again, with the files as they are now.`] };
};

export const fork: SlashHandler = async (call) => {
  const thread = await threading.forkThread(call.app, call.location, call.ensureThread(), findRunArgument(call));
  return {
    lines: [`Forked into thread ${thread.id}. Both threads work on the same files.`],
    draft: { ...call.draft, thread: thread.id },
  };
};

export const startNewThread: SlashHandler = ({ draft }) => ({
  lines: ['New thread.'],
  draft: { ...getSessionOptions(draft), settings: draft.settings },
});

export const threads: SlashHandler = ({ app, location, draft, words, flags }) => {
  const text = words.join(' ');
  const wholeId = /^t[0-9a-f]{12}$/.test(text) ? text : undefined;
  const id = flags.size > 0 ? undefined : (wholeId ?? findThreadIdByPrefix(app.store.db, location.project.id, text));
  if (id === undefined) {
    const query = { limit: MAX_ROWS, search: text, automations: flags.has('automations') };
    const { items, cursor } = listProjectThreads(app, location.project.id, query);
    return {
      lines: [...formatThreads(items, query), ...(cursor ? ['There are more. Search them: /threads TEXT'] : [])],
    };
  }
  const thread = requireThread(app, location, id);
  return {
    lines: [`Now in thread ${thread.id}: ${thread.title}`],
    draft: { ...getSessionOptions(draft), thread: thread.id },
  };
};

export const worktree: SlashHandler = async ({ app, location, ensureThread: thread }) => ({
  lines: [
    `This thread now works in ${(await worktrees.enterWorktree(app, location, thread())).worktree?.root}`,
    'It starts at HEAD, without your uncommitted changes. Finish with /apply or /discard.',
  ],
});

export const apply: SlashHandler = async ({ app, location, flags, ensureThread: thread }) => {
  const result = await worktrees.applyThreadWorktree(app, location, thread(), { ignored: flags.has('ignored') });
  return { lines: formatApplyResult(result, '/apply --ignored') };
};

export const discard: SlashHandler = async ({ app, location, draft, flags, ensureThread: thread }) => {
  try {
    await worktrees.discardThreadWorktree(app, location, thread(), flags.has('yes'));
    return {
      lines: ['Removed the worktree. This thread works in your checkout again.'],
      draft: { ...draft, worktree: false },
    };
  } catch (error) {
    if (!(error instanceof WaybillError) || error.code !== 'unapplied_work') throw error;
    return { lines: error.message.split('\n'), confirm: { question: 'Discard them?', line: '/discard --yes' } };
  }
};

export const cost: SlashHandler = (call) => {
  const run = findRunArgument(call);
  if (run) return { lines: [`Run ${run.number}, ${run.status}.`, ...formatEvidence(run)] };
  return { lines: formatRuns(call.draft.thread ? call.app.store.runs.list(call.draft.thread) : []) };
};

function findRunArgument({ app, location, words: [ref], ensureThread: thread }: SlashCall): Run | undefined {
  return ref === undefined ? undefined : requireRun(app, location, thread(), ref);
}

/** Returns the draft options that are kept when a session switches to another thread. */
function getSessionOptions({ limits, approvals, strict }: SlashSession['draft']): SlashSession['draft'] {
  return { limits, approvals, strict };
}
