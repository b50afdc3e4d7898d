import { serveAcp } from '../../../acp/server.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import type { Cli } from '../../cli.ts';
import { withStopSignal } from '../../stop-signal.ts';

export function handleAcp(cli: Cli): Promise<void> {
  // The client answers approvals, so an agent must not be able to become one.
  assertNotInsideRun(cli.env, 'Serving an editor');
  return withStopSignal((stop) => serveAcp(cli.open({ resident: true }), stop));
}
