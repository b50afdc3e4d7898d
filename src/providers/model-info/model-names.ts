/** The vendor prefix that gateways add: `anthropic/`, `~anthropic/` for an alias, or Bedrock's `us.anthropic.`. */
const GATEWAY_PREFIX = /^(?:~?[\w-]+\/)+|^(?:\w+\.)?anthropic\./;
/** Alibaba's models on OpenRouter that cache only at markers. Dated snapshots do not support markers. */
const MARKER_CACHED_QWEN = /^qwen\/qwen(?:3-max|-plus|3\.6-plus|3-coder-plus|3-coder-flash)$/;

/** Returns the vendor's own name for `model`: `claude-sonnet-5-6` for `anthropic/claude-sonnet-5.6`. */
export function getVendorModelName(model: string): string {
  const name = model.replace(GATEWAY_PREFIX, '');
  return name.startsWith('claude-') ? name.replace(/(\d)\.(\d)/, '$1-$2') : name;
}

/**
 * Parses the version in a vendor's model name: 4.5 for `claude-opus-4-5`, 5.6 for `gpt-5.6-sol`. Returns 0 for any
 * other name.
 */
export function parseModelGeneration(model: string, family: 'claude' | 'gpt' | 'gemini'): number {
  const [, major = '0', minor = '0'] =
    new RegExp(`^${family}-(?:[a-z]+-)?(\\d+)(?:[.-](\\d)(?!\\d))?`).exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** Returns Claude's version under any gateway's name, Infinity for an unversioned alias, and 0 for other models. */
export function parseClaudeGeneration(model: string): number {
  const name = getVendorModelName(model);
  return /^claude-[a-z]+-latest/.test(name) ? Infinity : parseModelGeneration(name, 'claude');
}

/** Returns whether `model`, as named by OpenRouter and similar gateways, caches only at `cache_control` markers. */
export function needsCacheMarkers(model: string): boolean {
  return /^~?anthropic\/claude-/.test(model) || MARKER_CACHED_QWEN.test(model);
}
