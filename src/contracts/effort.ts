/** Reasoning effort levels, in ascending order. No model offers all of them. */
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra'] as const;

export type Effort = (typeof EFFORTS)[number];

/** The reasoning effort levels of one model. */
export interface EffortSupport {
  /** In ascending order. Empty or absent if the effort cannot be set. */
  efforts?: Effort[];
  /** The level that is sent when none is requested. If absent, the server's own default applies. */
  default_effort?: Effort;
}

export interface EffortStatus {
  /** The level in force. Null if none is sent, so that the model's own default applies. */
  level: Effort | null;
  /** The levels that the model offers. */
  levels: Effort[];
}

/** Returns the level to send: the supported level nearest to `requested`, the default, or null if none is sent. */
export function resolveEffort(requested: Effort | undefined, support: EffortSupport): Effort | null {
  if (requested === undefined) return support.default_effort ?? null;
  const getDistance = (effort: Effort): number => Math.abs(EFFORTS.indexOf(effort) - EFFORTS.indexOf(requested));
  // Reasoning is disabled only on request, never as the nearest level to another one.
  const candidates = (support.efforts ?? []).filter((effort) => effort !== 'none' || requested === 'none');
  return candidates.toSorted((a, b) => getDistance(a) - getDistance(b))[0] ?? null;
}

/** Returns the levels from `lowest` to `highest`, both included. */
export function getEffortRange(lowest: Effort, highest: Effort): Effort[] {
  return EFFORTS.slice(EFFORTS.indexOf(lowest), EFFORTS.indexOf(highest) + 1);
}
