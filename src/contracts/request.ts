import type { Ledger, PrunedBatch, SeqRange } from './ledger.ts';
import type { Usage } from './model.ts';
import type { RequestSize } from './waybill.ts';

/** A change to the conversation that made a request differ from a plain continuation of the previous one. */
export type RequestChange =
  /** `by` is `provider` if the provider cleared the results on its side. The figures are then those that it reported. */
  ({ type: 'pruned' } & PrunedBatch) | { type: 'rebuilt'; reason: string } | { type: 'compacted'; count: number };

/** One request of the builtin runner. It holds no content. */
export interface RequestSummary {
  run: string;
  run_number: number;
  /** Its 1-based position among the requests of the run. */
  number: number;
  at: number;
  /** `summary` asks for a compaction summary, and `refresh` only renews the prompt cache. */
  kind: 'step' | 'summary' | 'refresh';
  size: RequestSize;
  /** Null until the provider has answered. */
  usage: Usage | null;
  changes: RequestChange[];
}

/** The state that a request was built from. Messages and bodies are immutable, so it can be shown at any later time. */
export interface RequestSource {
  ledger: Ledger;
  messages: SeqRange[];
}

export type NewRequest = Pick<RequestSummary, 'kind' | 'size' | 'changes'> & RequestSource;

/** The record of a run's requests. */
export interface RequestLog {
  /** Records a request before it is sent, and returns its number. */
  begin(request: NewRequest): number;
  /** Records the answer to request `number`. `result` replaces what the provider's report corrected. */
  finish(number: number, result: { usage: Usage } & Partial<NewRequest>): void;
  /** Adds `changes` to the latest request, for a run that sends no request after them. */
  addChanges(changes: RequestChange[]): void;
}
