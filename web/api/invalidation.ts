import type { StoredEvent } from '../../src/contracts/events.ts';
import { createStore, type Store } from '../lib/store.ts';
import { getCurrentRoute } from '../shell/router.ts';
import { appendDelta } from './deltas.ts';
import type { StreamMessage } from './event-stream.ts';
import { refetchQueries } from './query-client.ts';
import { FILE_DEPENDENT_TOPICS, getInvalidatedPrefixes, type Topic, WORKSPACE_DEPENDENT_TOPICS } from './topics.ts';
import { appendOutput, clearOutput } from '../commands/output-store.ts';

export const isConnectedStore: Store<boolean> = createStore(true);

const pendingRefetches = new Map<string, unknown[]>();
let isFlushScheduled = false;
let hasOpened = false;

document.addEventListener('visibilitychange', flushRefetches);

/** Refetches the queries that `message` invalidates. */
export function applyStreamMessage(message: StreamMessage): void {
  switch (message.type) {
    case 'event':
      return applyEvent(message.event);
    case 'files':
      return refetchTopics(FILE_DEPENDENT_TOPICS);
    case 'workspace':
      return refetchTopics(WORKSPACE_DEPENDENT_TOPICS);
    case 'error':
      return isConnectedStore.set(false);
    case 'open':
      // File change events are not stored, and requests made while the server was unreachable have failed.
      if (!isConnectedStore.get()) refetchQueries([]);
      else if (hasOpened) refetchTopics([...FILE_DEPENDENT_TOPICS, ...WORKSPACE_DEPENDENT_TOPICS]);
      hasOpened = true;
      return isConnectedStore.set(true);
  }
}

function applyEvent(event: StoredEvent): void {
  const { project, thread } = getCurrentRoute();
  if (event.type === 'delta' && event.thread === thread) appendDelta(event);
  if (event.type === 'output') appendOutput(event);
  if (event.type === 'command' && event.command.status !== 'running') clearOutput(event.command.id);
  if (event.type === 'approval') scheduleRefetch([project, 'inbox']);
  for (const prefix of getInvalidatedPrefixes(event)) scheduleRefetch([event.project, ...prefix]);
}

function refetchTopics(topics: Topic[]): void {
  for (const topic of topics) scheduleRefetch([getCurrentRoute().project, topic]);
}

/** Schedules a refetch of `key` for the next task, so that a burst of events causes one fetch. */
function scheduleRefetch(key: unknown[]): void {
  if (!isFlushScheduled) setTimeout(flushRefetches);
  isFlushScheduled = true;
  pendingRefetches.set(JSON.stringify(key), key);
}

/** A hidden tab refetches only the Inbox, which its title shows. The other keys wait until it is visible. */
function flushRefetches(): void {
  isFlushScheduled = false;
  for (const [id, key] of pendingRefetches) {
    if (document.hidden && key[1] !== 'inbox') continue;
    pendingRefetches.delete(id);
    refetchQueries(key);
  }
}
