/** Codes for tools and approvals. */
export type ToolErrorCode =
  | 'approval_settled'
  | 'bad_arguments'
  | 'bad_pattern'
  | 'changed_meanwhile'
  | 'empty_command'
  | 'forbidden'
  | 'long_line'
  | 'not_received'
  | 'not_repeatable'
  | 'past_the_end'
  | 'preview_changed'
  | 'relayed'
  | 'shell_failed'
  | 'slow_pattern'
  | 'unknown_approval'
  | 'unknown_tool';
