import { getCurrentRoute, navigate, useRoute } from '../shell/router.ts';
import { createPersistentStore, useStore } from '../lib/store.ts';
import { isWideViewport, useWideViewport } from '../lib/viewport.ts';

/**
 * In a wide viewport the panel's state is persisted. In a narrow one it covers the thread, so it opens only on request.
 */
const panelDockedStore = createPersistentStore('panel', true);

export function usePanelOpen(): boolean {
  const [{ view }, isWideLayout, isDocked] = [useRoute(), useWideViewport(), useStore(panelDockedStore)];
  return view !== undefined || (isWideLayout && isDocked);
}

export function togglePanel(): void {
  const route = getCurrentRoute();
  const shouldOpen = route.view === undefined && !(isWideViewport() && panelDockedStore.get());
  if (isWideViewport()) panelDockedStore.set(shouldOpen);
  navigate({ ...route, view: shouldOpen ? 'context' : undefined }, 'replace');
}
