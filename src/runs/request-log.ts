import { addUsage, EMPTY_USAGE } from '../contracts/model.ts';
import type { Evidence } from '../contracts/records.ts';
import type { RequestLog, RequestSummary } from '../contracts/request.ts';
import type { RunRecorder } from './recorder.ts';

/** Creates the log of a run's requests. Prunings and cache refreshes are also summarized in the run's evidence. */
export function createRequestLog(recorder: RunRecorder): RequestLog {
  const { store, run } = recorder;
  const summaries: Omit<RequestSummary, 'run' | 'run_number' | 'number'>[] = [];
  return {
    begin: (request) =>
      recorder.write(() => {
        const { kind, size, changes } = request;
        const number = summaries.push({ at: store.now(), kind, size, usage: null, changes });
        store.requests.put(run, number, summaries.at(-1)!, request);
        if (changes.length > 0) recorder.updateEvidence(() => summarizeRequests(summaries));
        return number;
      }),
    finish: (number, { ledger, messages, ...result }) =>
      recorder.write(() => {
        const summary = Object.assign(summaries[number - 1]!, result);
        if (ledger && messages) store.requests.put(run, number, summary, { ledger, messages });
        else store.requests.setData(run, number, summary);
        if (summary.kind === 'refresh' || result.changes) recorder.updateEvidence(() => summarizeRequests(summaries));
      }),
    addChanges(changes) {
      const latest = summaries.at(-1);
      if (!latest) return;
      latest.changes = [...latest.changes, ...changes];
      recorder.write(() => store.requests.setData(run, summaries.length, latest));
    },
  };
}

function summarizeRequests(
  requests: Pick<RequestSummary, 'kind' | 'usage' | 'changes'>[],
): Pick<Evidence, 'prunings' | 'refreshes'> {
  const prunings = requests.flatMap(({ changes }, index) =>
    changes
      .filter((change) => change.type === 'pruned')
      .map(({ count, tokens, by }) => ({ request: index + 1, results: count, tokens, by })),
  );
  const refreshes = requests.flatMap(({ kind, usage }) => (kind === 'refresh' && usage ? [usage] : []));
  const total = refreshes.reduce(addUsage, EMPTY_USAGE);
  return {
    prunings,
    refreshes: { count: refreshes.length, tokens: refreshes.at(-1)?.cache_read_tokens ?? 0, cost_usd: total.cost_usd },
  };
}
