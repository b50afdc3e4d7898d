import type { DeliveryFacts } from '../../contracts/ledger.ts';
import type { Json } from '../../contracts/messages.ts';
import type { Conversation } from '../../contracts/runner.ts';
import type { Digest } from '../../contracts/waybill.ts';

/** The state of the agent's session that is stored with a thread: ids, digests and counts, never text. */
export type SessionState = {
  session: string;
  root: string;
  copies: DeliveryFacts['copies'];
  /**
   * True from before a delivery until the agent is known to have accepted it. It stays true after a crash or a
   * cancellation.
   */
  unsettled: boolean;
  /** Source digests, by path, of the rule files that the session loaded in full. */
  native: Record<string, Digest>;
  /**
   * `fork`: `session` belongs to the parent thread and has not been copied yet. `adopted`: it was started outside
   * Waybill.
   */
  origin?: 'fork' | 'adopted';
  /** Whether the session was started without the thread tools, which cannot be added later. */
  toolless?: boolean;
  /**
   * The `seq` of the last user message delivered to the agent. Later ones were not delivered, or the agent dropped
   * them.
   */
  heard?: number;
  /** The id of the agent's last turn, if it finished and nothing was delivered since. */
  turn?: string;
  /** The last cumulative token count and cost that the agent reported, used to compute the next delta. */
  tokens?: number;
  cost?: number;
};

export function parseSessionState(stored: Json, root: string): SessionState | null {
  if (stored === null || typeof stored !== 'object' || Array.isArray(stored)) return null;
  if (typeof stored.adopted === 'string') {
    const session = stored.adopted;
    return { session, root, copies: 'gone', unsettled: false, native: {}, origin: 'adopted', toolless: true };
  }
  return typeof stored.session === 'string' ? (stored as SessionState) : null;
}

/** Returns why a stored session cannot be resumed, or null if it can. */
export function findUnusableReason(state: SessionState, root: string, staleReason: string | null): string | null {
  if (staleReason) return `the thread's history was edited (${staleReason})`;
  if (state.unsettled) return 'an earlier run ended before its model had accepted what was handed over';
  return state.root === root ? null : 'the thread has moved to another workspace';
}

/** A session's state, written through to the store. */
export class AgentSession {
  #state: SessionState;
  readonly #conversation: Conversation;

  constructor(conversation: Conversation, state: SessionState) {
    this.#conversation = conversation;
    this.#state = state;
  }

  get state(): Readonly<SessionState> {
    return this.#state;
  }

  save(change: Partial<SessionState>): void {
    this.#state = { ...this.#state, ...change };
    this.#conversation.saveState(this.#state);
  }
}
