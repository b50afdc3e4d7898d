import type { Mode } from '../../contracts/mode.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Selection, Tier } from '../../contracts/selection.ts';
import type { Digest } from '../../contracts/waybill.ts';
import type { PrepareOptions } from '../derive/prepare.ts';

export interface BudgetLimit {
  tokens: number | null;
  bytes: number | null;
}

export interface CandidateInput {
  scope: WorkspaceContext;
  selection: Selection;
  tier: Tier;
  automatic: { tracked: boolean; rules: boolean; skillList: boolean };
  /** The text of the thread's map, which is automatic context. */
  map?: string;
  /** Returns the stored body of an injection. */
  getBody(digest: Digest): Uint8Array;
  /** A path that directory and glob selectors exclude: the file that the payload is about to be written to. */
  except?: string;
  signal?: AbortSignal;
}

export interface ComposeInput extends CandidateInput, PrepareOptions {
  mode: Mode;
  limit: BudgetLimit;
  onProgress?(done: number, total: number): void;
}
