/** Codes for the relay. */
export type RelayErrorCode =
  | 'attachment_changed'
  | 'bad_limit'
  | 'expired'
  | 'expiry_too_far'
  | 'key_reused'
  | 'no_active_run'
  | 'no_adapter'
  | 'no_thread_tools'
  | 'not_adopted'
  | 'other_source'
  | 'relay_depth'
  | 'relay_loop'
  | 'too_many_outstanding'
  | 'unguarded_send';
