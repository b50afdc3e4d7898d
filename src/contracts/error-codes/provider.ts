/** Codes for model providers and MCP servers. */
export type ProviderErrorCode =
  | 'auth'
  | 'bad_address'
  | 'bad_key'
  | 'bad_proxy'
  | 'cache_not_created'
  | 'context_overflow'
  | 'mcp_failed'
  | 'no_key'
  | 'provider_error'
  | 'rate_limited'
  | 'rejected'
  | 'retry'
  | 'stale_thinking'
  | 'stream_cut'
  | 'too_many_tools'
  | 'unreachable'
  | 'usage_gap';
