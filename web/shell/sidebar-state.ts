import { createPersistentStore, createStore, useStore } from '../lib/store.ts';
import { isNarrowViewport, useNarrowViewport } from '../lib/viewport.ts';
import { subscribeToRoute } from './router.ts';

const isDockedStore = createPersistentStore('sidebar', true);
/** In a narrow viewport the sidebar is a drawer over the page, which closes on navigation. */
const isDrawerOpenStore = createStore(false);

subscribeToRoute(closeSidebarDrawer);

export function useSidebarOpen(): boolean {
  return useStore(useNarrowViewport() ? isDrawerOpenStore : isDockedStore);
}

export function toggleSidebar(): void {
  const store = isNarrowViewport() ? isDrawerOpenStore : isDockedStore;
  store.set(!store.get());
}

export function closeSidebarDrawer(): void {
  isDrawerOpenStore.set(false);
}
