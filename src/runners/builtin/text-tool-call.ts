// Recognizes a tool call that the model wrote as text, which small models and misconfigured servers produce.

const FENCED_CODE = /^(`{3,}|~{3,})[^\n]*\n[^]*?^\1/gm;
const INLINE_CODE = /`[^`\n]*`/g;

/** The call syntaxes of common chat templates. The first group of each is the tool's name. */
const CALL_PATTERNS = [
  /<function=([\w.-]+)/g,
  /<(?:\w+:)?invoke name="([\w.-]+)"/g,
  /(?:<tool_call>|<\|python_tag\|>|\[TOOL_CALLS\])\s*(?:\[?\s*\{\s*"name"\s*:\s*")?([\w.-]+)/g,
  /\bto=functions\.([\w.-]+)/g,
];
/** A reply that is nothing but the JSON of a call. */
const JSON_CALL = /^\s*(?:```\w*\s*)?\[?\s*\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters|input)"\s*:/;

/** Returns the one of `toolNames` that `text` tries to call. Code in a longer reply is an example, and is ignored. */
export function findTextToolCall(text: string, toolNames: string[]): string | undefined {
  const prose = text.replaceAll(FENCED_CODE, '').replaceAll(INLINE_CODE, '');
  const searched = prose.trim() === '' ? text : prose;
  const matches = [...CALL_PATTERNS.flatMap((pattern) => [...searched.matchAll(pattern)]), JSON_CALL.exec(text)];
  return matches.map((match) => match?.[1]).find((name) => name !== undefined && toolNames.includes(name));
}
