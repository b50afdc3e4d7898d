import type { Server } from 'node:http';
import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import { canonicalizeHost, resolveParentProxy } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { createResolvedAddressGuard } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import type { Env } from '../../contracts/settings.ts';

const MAX_REPORTED_HOSTS = 10;

/**
 * Creates an HTTP proxy, not yet listening, that reaches only `allowDomains` and adds refused destinations to
 * `blockedHosts`. An allowed name may not resolve to a loopback or link-local address. The user's own proxy is used.
 */
export function createDomainProxy(allowDomains: string[], env: Env, blockedHosts: Set<string>): Server {
  const guard = createResolvedAddressGuard({ allowedDomains: allowDomains });
  const http = env.HTTP_PROXY ?? env.http_proxy ?? '';
  return createHttpProxyServer({
    filter(port, rawHost) {
      const host = canonicalizeHost(rawHost);
      if (host && allowDomains.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
      if (host && blockedHosts.size < MAX_REPORTED_HOSTS) blockedHosts.add(`${host}:${port}`);
      return false;
    },
    lookupFor: (port) => guard.lookupFor(port),
    parentProxy: resolveParentProxy({
      http,
      https: env.HTTPS_PROXY ?? env.https_proxy ?? http,
      noProxy: env.NO_PROXY ?? env.no_proxy ?? '',
    }),
  });
}
