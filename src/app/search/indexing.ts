import type { App } from '../app.ts';

const registeredApps = new WeakSet<App>();

/** Makes `app.close` terminate the index updates that are running in the background. */
export function stopIndexingOnClose(app: App): void {
  if (registeredApps.has(app)) return;
  registeredApps.add(app);
  app.onClose(async () => (await import('../../search/background-update.ts')).stopBackgroundUpdates(app.home.cache));
}
