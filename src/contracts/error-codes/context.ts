/** Why a selected item was not sent. */
export type OmissionCode =
  | 'missing'
  | 'unreadable'
  | 'outside_workspace'
  | 'not_a_file'
  | 'binary'
  | 'too_large'
  | 'over_budget'
  | 'secret'
  | 'never_send'
  | 'dropped'
  | 'not_aggregated'
  | 'generated'
  | 'malformed_encoding'
  | 'ambiguous_encoding'
  | 'symbol_not_found'
  | 'unsupported';

/** Codes for selections, rules and skills. */
export type ContextErrorCode =
  | 'bad_path'
  | 'bad_selector'
  | 'bad_skill'
  | 'empty_note'
  | 'is_a_rule'
  | 'not_in_context'
  | 'not_selected'
  | 'skill_clash'
  | 'too_many_files'
  | 'unknown_agent'
  | 'unknown_set'
  | 'unknown_skill';
