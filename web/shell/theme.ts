import { createPersistentStore, type Store } from '../lib/store.ts';

export const THEMES = ['system', 'light', 'dark'] as const;

export const themeStore: Store<(typeof THEMES)[number]> = createPersistentStore<(typeof THEMES)[number]>(
  'theme',
  'system',
);

export function applyTheme(): void {
  const apply = (): void => void (document.documentElement.dataset.theme = themeStore.get());
  themeStore.subscribe(apply);
  apply();
}
