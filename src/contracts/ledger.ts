import type { Message } from './messages.ts';
import type { ExplicitCache, ModelInfo } from './model.ts';
import type { Mode } from './mode.ts';
import type { ContextBlock, CacheState, CarriedItem, DeliveryStatus, Digest, Payload } from './waybill.ts';

/** A context entry and its position in a conversation. */
export type Placement = {
  /** The `seq` of the message that it directly precedes. Zero is the start of the conversation. */
  before: number;
} & (
  | {
      form: 'body';
      block: ContextBlock;
      replaces?: true;
      /** A prefix that ends here is likely to be unchanged by the next rebuild. */
      boundary?: true;
      /** The `seq` of each message that attached it. It is retained while any of them is active. */
      attached?: number[];
      /** An external runner may no longer have it in its history. */
      doubted?: true;
    }
  /** `block` describes the text after the patch, and `patch` is the digest of the stored diff. */
  | { form: 'patch'; block: ContextBlock; patch: Digest; tokens: number }
  | { form: 'notice'; topic: string; text: string }
);

/** The first and last `seq` of a range of messages. */
export type SeqRange = [number, number];

/** The part of the last answered request that is still a prefix of the conversation. */
export interface LastRequest {
  /** When it was sent. The cache TTL starts at this time. */
  at: number;
  messages: SeqRange[];
  /** The `seq` of the summary that it began with. */
  summary: number | null;
  /**
   * The number of placements in the prefix reported as cache read or cache write. Null if the provider reported
   * neither.
   */
  cached: number | null;
  /** Its size as the provider reported it and as Waybill estimated it. Null after a rebuild. */
  size: { reported: number; estimated: number } | null;
}

/**
 * The context that a thread's conversation already contains. It is plain JSON, is stored with the thread, and refers to
 * bodies by digest. A request is fully determined by the ledger, the active messages and the stored bodies.
 */
export interface Ledger {
  /** In the order of the conversation. */
  placements: Placement[];
  /** Set when history was edited: why the next run must rebuild. */
  stale: string | null;
  /** Set while the placements are in an external runner's history. */
  foreign?: true;
  holder?: string;
  effort?: string | null;
  /** The digest of the system prompt and tools. */
  preamble?: Digest;
  /** How many times each item has changed, by key. */
  edits?: Record<string, number>;
  /** Messages whose reasoning a rewrite invalidated. It is never sent again. */
  stripped?: SeqRange[];
  /**
   * The messages whose file text was removed: reads and writes that were replaced by references, and files that are now
   * withheld.
   */
  retired?: number[];
  /** The `never_send` patterns of the last run, and the `seq` of the first message that all of them applied to. */
  neverSend?: { patterns: string[]; since: number };
  /** The tool results that are sent as a placeholder. */
  pruned?: number[];
  /** The tool results that are still sent, and that the provider clears before the model reads the request. */
  cleared?: number[];
  /** The tokens that the provider last reported as cleared. */
  clearedTokens?: number;
  /** The first tool result of the latest and of the next pruning batch. The prefix before each gets a cache marker. */
  batchStarts?: number[];
  /** Set once the holder has ignored a request to clear tool results. */
  clearingIgnored?: true;
  /** The estimated tokens of the system prompt and tools. */
  preambleSize?: PreambleSize;
  /** Files that the agent's tools touched and that brought a rule file. Later runs select the same rules. */
  touchedPaths?: string[];
  last?: LastRequest;
}

export interface PreambleSize {
  system: number;
  tools: number;
}

/** The model's properties that pruning depends on. */
export interface PruningFacts {
  price: ModelInfo['price'];
  /** Whether the provider can clear tool results on its side, which keeps reasoning valid. */
  canClear: boolean;
  /** Whether an edit to the history invalidates the reasoning that follows it. */
  bindsReasoning: boolean;
}

/** The runner's properties that delivery planning depends on. */
export interface DeliveryFacts {
  /** Whether earlier messages can be rewritten. */
  rebuildable: boolean;
  updates: 'auto' | 'whole';
  /** Identifies the runner and model. If it differs from the ledger's `holder`, the cache is cold. */
  holder: string;
  /** The reasoning effort of the requests. Changing it makes the cache cold. */
  effort?: string | null;
  cacheLifeMs: number | null;
  /** The digest of the system prompt and tools. A preview omits it, and assumes that they are unchanged. */
  preamble?: Digest;
  preambleSize?: PreambleSize;
  /** The size from which the provider puts the head of the conversation in an explicit cache. */
  explicitCacheMinTokens?: number | null;
  /** Absent if tool results are never pruned. */
  pruning?: PruningFacts;
  /** Holders whose names start with this prefix accept each other's reasoning. */
  reasoningScope?: string;
  /** Source digests of the files that the runner itself loads in full, by item key. */
  native: Record<string, Digest>;
  /**
   * For an external runner: `gone` if its history has none of the delivered context, `doubt` if it may have lost some.
   */
  copies: 'intact' | 'doubt' | 'gone';
}

export interface DeliveryInput {
  ledger: Ledger;
  /** The thread's active messages. */
  messages: Message[];
  payload: Payload;
  facts: DeliveryFacts;
  mode: Mode;
  /** The `seq` that this run's user message has, or would get. */
  before: number;
  /** Admitted files that have since changed on disk. */
  changed: string[];
  explicitCache: ExplicitCache | null;
  /** Set if the plan is only shown, so the explicit cache stays as it is. */
  isPreview?: boolean;
  now: number;
  /** Returns whether the secret rules now forbid sending `path`. */
  isWithheld(path: string): boolean;
  /** Returns a body that an earlier run stored. */
  getBody(digest: Digest): Uint8Array;
}

/** Why the cached prefix was invalidated, and the ID of the item that caused it, if any. */
export interface InvalidationCause {
  /** A clause that names the item, such as `src/api.ts changed`. */
  reason: string;
  item: string | null;
}

export interface PrunedBatch {
  count: number;
  /** The estimated tokens that it frees. */
  tokens: number;
  by: 'waybill' | 'provider';
}

export interface DeliveryPlan {
  ledger: Ledger;
  /** By item key. */
  items: Record<string, { delivery: DeliveryStatus; cache: CacheState }>;
  carried: CarriedItem[];
  /** What this run adds. After a rebuild that is every placement. */
  added: Placement[];
  /** The diffs that `added` refers to, by digest. */
  patches: Map<Digest, Uint8Array>;
  rebuild: InvalidationCause | null;
  /** The number of tokens that will be billed again because the cache is cold. */
  coldTokens: number;
  /** The tool results that this plan pruned, if any. */
  pruned?: PrunedBatch;
}
