import type { StoredEvent } from '../../src/contracts/events.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { createApiClient, readJson } from '../api/client.ts';
import { createPersistentStore, createStore, type Store, useStore } from '../lib/store.ts';
import { showToast } from '../ui/toast.tsx';
import { getCurrentRoute, navigate } from './router.ts';
import { getThreadTitle } from './use-threads.ts';

const RUN_END_MESSAGES: Partial<Record<string, string>> = {
  completed: 'The run has completed.',
  failed: 'The run failed.',
  interrupted: 'The run was interrupted.',
};

const isMutedStore: Store<boolean> = createPersistentStore('notifications-muted', false);
/** Mobile Safari has no Notification API outside an installed application. */
const permissionStore = createStore(globalThis.Notification?.permission ?? 'denied');

export function useNotificationsEnabled(): boolean {
  const [isMuted, permission] = [useStore(isMutedStore), useStore(permissionStore)];
  return !isMuted && permission === 'granted';
}

/** Asks for the browser's permission, unless the user has already decided. It must be called from a user gesture. */
export async function requestNotificationPermission(): Promise<void> {
  if (!isMutedStore.get() && permissionStore.get() === 'default')
    permissionStore.set(await Notification.requestPermission());
}

export async function setNotificationsEnabled(isEnabled: boolean): Promise<void> {
  isMutedStore.set(!isEnabled);
  await requestNotificationPermission();
  if (isEnabled && permissionStore.get() !== 'granted')
    showToast('The browser blocks notifications from this page.', 'warn', 'Allow them in its site settings.');
}

/** Shows a system notification if `event` is a new approval or the end of a run that the user is not looking at. */
export async function notifyOfEvent(event: StoredEvent): Promise<void> {
  const { project, thread: id } = event;
  const isApproval = event.type === 'approval' && event.status === 'pending';
  const runEndMessage = event.type === 'run' ? RUN_END_MESSAGES[event.status] : undefined;
  if (!id || !(isApproval || runEndMessage)) return;
  const route = getCurrentRoute();
  const isInView = document.hasFocus() && route.screen === 'work' && route.thread === id;
  if (isInView || isMutedStore.get() || globalThis.Notification?.permission !== 'granted') return;

  const thread = await readJson(createApiClient(project).threads[':id'].$get({ param: { id } })).catch(() => null);
  // The event may be old after a reconnect, and an automation continues without the user.
  if (!thread || (isApproval ? thread.status !== 'waiting' : thread.status !== 'idle' || thread.automation)) return;
  const notification = new Notification(escapeSingleLine(getThreadTitle(thread)), {
    body: runEndMessage ?? 'An approval is waiting for your answer.',
    icon: '/static/icon.svg',
  });
  notification.addEventListener('click', () => {
    window.focus();
    navigate({ screen: 'work', project, thread: id });
    notification.close();
  });
}
