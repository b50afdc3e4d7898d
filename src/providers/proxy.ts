import type { Env } from '../contracts/settings.ts';

/** Returns the proxy that `env` configures for an https `address`, unless `NO_PROXY` matches its host. */
export function findProxyUrl(address: URL, env: Env): string | undefined {
  const proxy = (env.https_proxy || env.HTTPS_PROXY)?.trim();
  if (!proxy || address.protocol !== 'https:') return undefined;
  const hosts = [address.hostname, `${address.hostname}:${address.port || 443}`];
  const matchesHost = (entry: string): boolean =>
    entry === '*' || hosts.some((host) => `.${host}`.endsWith(`.${entry.replace(/^\*?\./, '')}`));
  const noProxyEntries = (env.no_proxy || env.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  if (noProxyEntries.filter(Boolean).some(matchesHost)) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
