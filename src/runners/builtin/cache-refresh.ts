// Renews the prompt cache while a run waits for a tool or an approval.
import { WaybillError } from '../../contracts/errors.ts';
import type { Usage } from '../../contracts/model.ts';
import { getCachePrice } from '../../conversation/pruning/cache-price.ts';
import { canAffordRefresh } from './cost-limit.ts';
import { type AgentSession, createCallContext, recordSessionUsage, type SentRequest } from './session.ts';

/** A refresh is sent this long before the cache expires, so that it arrives in time. */
const REFRESH_MARGIN_MS = 20_000;
const MAX_REFRESHES_PER_WAIT = 12;

/** Runs `work`, and meanwhile keeps the prefix of `sent` cached. A refresh in flight is awaited, to record its cost. */
export async function withCacheRefresh(
  session: AgentSession,
  sent: SentRequest,
  work: () => Promise<void>,
): Promise<void> {
  const { host, model } = session;
  const { cacheLifeMs, price } = model.facts;
  if (!model.refresh || cacheLifeMs === null || !isCached(sent.reply.usage)) return work();

  const finished = new AbortController();
  const signal = AbortSignal.any([finished.signal, host.signal]);
  const { cacheRead, cacheWrite } = getCachePrice(price);
  // After this many, the refreshes would have cost more than the cache miss that they prevent.
  const maxCount = Math.min(MAX_REFRESHES_PER_WAIT, Math.floor((cacheWrite - cacheRead) / cacheRead));
  let inFlight = Promise.resolve(true);

  const refreshRepeatedly = async (): Promise<void> => {
    let renewedAt = sent.at;
    for (let count = 0; count < maxCount; count++) {
      await host.waitUntilTime(renewedAt + Math.max(cacheLifeMs - REFRESH_MARGIN_MS, cacheLifeMs / 2), signal);
      // The clock passes the expiry in one step when the machine was suspended.
      const hasExpired = host.now() >= renewedAt + cacheLifeMs;
      if (signal.aborted || hasExpired || !canAffordRefresh(session, sent.reply.usage)) return;
      renewedAt = host.now();
      inFlight = sendRefresh(session, sent);
      if (!(await inFlight)) return;
    }
  };
  // The wait rejects when it is aborted. An error of a refresh is thrown below, from `inFlight`.
  refreshRepeatedly().catch(() => undefined);
  try {
    await work();
  } finally {
    finished.abort();
    await inFlight;
  }
}

/** Returns whether the provider renewed the cache. A failed refresh costs only the cache, so the run continues. */
async function sendRefresh(session: AgentSession, { request, record }: SentRequest): Promise<boolean> {
  const { host, model } = session;
  const startedAt = host.now();
  const number = host.requests.begin({ ...record, kind: 'refresh', changes: [] });
  let usage: Usage;
  try {
    usage = await model.refresh!(request, createCallContext(session, { isStreamed: false }));
  } catch (error) {
    if (error instanceof WaybillError || host.signal.aborted) return false;
    throw error;
  }
  recordSessionUsage(session, usage);
  host.requests.finish(number, { usage });
  const ledger = host.conversation.getLedger();
  if (!ledger.last || !isCached(usage)) return false;
  host.conversation.saveLedger({ ...ledger, last: { ...ledger.last, at: startedAt } });
  return true;
}

function isCached(usage: Usage): boolean {
  return (usage.cache_read_tokens ?? 0) + (usage.cache_write_tokens ?? 0) > 0;
}
