import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { normalizeRules } from './path-rules.ts';
import type { CommandWrapper, PathRule, SandboxSpec } from './policy.ts';
import { quoteShellWord } from './shell-quote.ts';

/**
 * Returns the macOS wrapper for `spec`. Seatbelt filters paths and cannot replace them, so a rule with a `source`
 * denies its path. `proxyPort` is the loopback port of the proxy for allowed domains.
 */
export function createSeatbeltWrapper(spec: SandboxSpec, proxyPort?: number): CommandWrapper {
  const rules = normalizeRules(spec.rules);
  const isDenied = ({ type, source }: PathRule): boolean =>
    type === 'hide' || type === 'deny' || (type !== 'symlink' && source !== undefined);
  const listPaths = (predicate: (rule: PathRule) => boolean): string[] =>
    rules.filter(predicate).map(({ path }) => path);
  const writablePaths = listPaths((rule) => rule.type === 'write' && !isDenied(rule));
  // A write denial overrides every allowance, so a hidden directory that contains a writable one is left out.
  const readOnlyPaths = listPaths(
    (rule) =>
      (rule.type === 'read' || isDenied(rule)) && !writablePaths.some((path) => `${path}/`.startsWith(`${rule.path}/`)),
  );
  const isHost = spec.access === 'host';
  const command = wrapCommandWithSandboxMacOS({
    // The library sets TMPDIR to a directory of its own.
    command: `${isHost ? '' : `TMPDIR=${quoteShellWord(spec.env.TMPDIR ?? '/tmp')} `}exec "$@"`,
    binShell: 'sh',
    needsNetworkRestriction: !isHost,
    allowLocalBinding: spec.access === 'write',
    httpProxyPort: proxyPort,
    allowUnixSockets: writablePaths,
    allowPty: true,
    readConfig: {
      denyOnly: [],
      literalDenyOnly: listPaths(isDenied),
      literalAllowWithinDeny: listPaths((rule) => !isDenied(rule)),
    },
    writeConfig: {
      allowOnly: isHost
        ? ['/']
        : ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/tty', '/dev/dtracehelper', '/dev/fd'],
      literalAllowOnly: writablePaths,
      denyWithinAllow: [],
      literalDenyWithinAllow: readOnlyPaths,
      ...(isHost && { allowByDefault: true as const }),
    },
  });
  return { argv: ['/bin/sh', '-c', `exec ${command} sh "$@"`, 'sh'] };
}
