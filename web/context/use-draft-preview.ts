import type { UseQueryResult } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { useRuns } from '../api/queries.ts';
import { createStore, useStore } from '../lib/store.ts';
import { type ApiClient, type ResponseData, readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { type ComposerDraft, getDraftStore, serializeDraft } from '../composer/draft.ts';
import { useRoute } from '../shell/router.ts';
import { useDebouncedValue } from '../lib/debounce.ts';
import { isCached } from './items.ts';

const DEBOUNCE_MS = 150;
/** Cache expiry produces no event, so it is polled. */
const CACHE_POLL_INTERVAL_MS = 20_000;

/** Whether the last preview selected a file, in which case a first message gets no map. */
const hasSelectedFilesStore = createStore(false);

/** The next run's waybill and run configuration. */
export type DraftPreview = ResponseData<ApiClient['context']['$post']>;

export function useDraftPreview(): UseQueryResult<DraftPreview> {
  const route = useRoute();
  const { thread } = route;
  const store = getDraftStore(route);
  const isFirstMessage = useRuns(thread).data?.length === 0 || !thread;
  const mayHaveMap = !useStore(hasSelectedFilesStore) && isFirstMessage;
  const current = useSyncExternalStore(store.subscribe, () =>
    JSON.stringify([thread, stripIrrelevantText(store.get(), mayHaveMap)]),
  );
  const debounced = useDebouncedValue(current, DEBOUNCE_MS);
  // After a thread switch, ignore the debounced value: it still holds the previous thread's draft.
  const [, draft]: [string, ComposerDraft] = JSON.parse(
    JSON.parse(debounced)[0] === (thread ?? null) ? debounced : current,
  );
  return useApiQuery(
    ['context', thread, draft],
    async (api) => {
      const preview = await readJson(api.context.$post({ json: await serializeDraft(thread, draft) }));
      hasSelectedFilesStore.set(preview.waybill.items.some(({ kind, omission }) => kind === 'file' && !omission));
      return preview;
    },
    {
      structuralSharing: false,
      gcTime: 5000,
      placeholderData: (previous, query) => (query?.queryKey[2] === thread ? previous : undefined),
      refetchInterval: ({ state }) => (state.data?.waybill.items.some(isCached) ? CACHE_POLL_INTERVAL_MS : false),
    },
  );
}

/** Clears the draft's text unless it affects the context: through mentions, or as the query of the map. */
function stripIrrelevantText(draft: ComposerDraft, mayHaveMap: boolean): ComposerDraft {
  const isRelevant = (mayHaveMap || draft.text.includes('@')) && !/^\s*[/!]/.test(draft.text);
  return isRelevant ? draft : { ...draft, text: '' };
}
