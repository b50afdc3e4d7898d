const STORAGE_KEY = 'waybill:key';

// Sign-in passes the key in the URL fragment, which is never sent to a server.
const keyFromFragment = /^#key=([\w-]+)$/.exec(location.hash)?.[1];
if (keyFromFragment) {
  localStorage.setItem(STORAGE_KEY, keyFromFragment);
  history.replaceState(null, '', location.pathname + location.search);
}

/** Returns the page key, the second credential of a browser session. Unlike the cookie, it is scoped to this port. */
export function getPageKey(): string {
  return localStorage.getItem(STORAGE_KEY) ?? '';
}
