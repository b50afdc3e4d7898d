import { serveMcp } from '../../../mcp/server.ts';
import type { Cli } from '../../cli.ts';
import { withStopSignal } from '../../stop-signal.ts';

export function handleMcp(cli: Cli, { threadsOnly = false }: { threadsOnly?: boolean }): Promise<void> {
  return withStopSignal((stop) => serveMcp(cli.app, cli.location, { threadsOnly, stop }));
}
