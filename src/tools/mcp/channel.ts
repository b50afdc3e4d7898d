import type { Transport } from '@modelcontextprotocol/client';
import type { WaybillError } from '../../contracts/errors.ts';

/** The transport to one server, and what a connection needs to know about its failures. */
export interface McpChannel {
  readonly transport: Transport;
  readonly isAlive: boolean;
  /** Returns the error to report for `error`. Call it before `close`. Its secrets are not yet masked. */
  describeFailure(error: unknown): WaybillError;
  close(): Promise<void>;
}
