/**
 * An action that a project requests permission to run on the user's machine. Trust is bound to the exact field values.
 */
export interface TrustRequest {
  what: string;
  detail: string;
  /** Additional content that the trust is bound to, such as the whole definition. */
  binding?: string;
}
