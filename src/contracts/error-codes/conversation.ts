/** Codes for the builtin agent loop. */
export type ConversationErrorCode =
  | 'cache_cold'
  | 'compacted'
  | 'cost_limit'
  | 'cost_unknown'
  | 'empty_reply'
  | 'empty_summary'
  | 'history_too_large'
  | 'model_refused'
  | 'not_pruned'
  | 'prompt_too_large'
  | 'repeated_tool_call'
  | 'reply_cut'
  | 'step_limit'
  | 'summary_truncated'
  | 'text_tool_call'
  | 'unknown_price'
  | 'unknown_request';
