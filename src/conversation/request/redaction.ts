// Finds and redacts file content in the message history, outside the file's block and its `read` results.
import { posix, sep } from 'node:path';
import type { AssistantPart, Message, ToolCall } from '../../contracts/messages.ts';
import { groupResultsByCaller, type ToolMessage } from '../ledger/history.ts';

/**
 * Maps the `seq` of each message that quotes a withheld file to that file's path. Covers search results, edit calls and
 * the results of failed edits, which show the closest matching lines.
 */
export function findWithheldQuotes(messages: Message[], isWithheld: (path: string) => boolean): Map<number, string> {
  const results = groupResultsByCaller(messages);
  const pathsBySeq = new Map<number, string>();
  for (const message of messages) {
    if (message.role === 'tool') {
      const quote = message.quotes?.find(({ path }) => isWithheld(path));
      if (quote) pathsBySeq.set(message.seq, quote.path);
    }
    for (const call of message.role === 'assistant' ? message.parts.filter(isEditCall) : []) {
      const result = results.get(message.seq)?.find((candidate) => candidate.call === call.id);
      // The call's path may be absolute or go through a symlink.
      const path = result?.read?.path ?? parseCallPath(call);
      if (!path || !isWithheld(path)) continue;
      pathsBySeq.set(message.seq, path);
      if (result?.failed) pathsBySeq.set(result.seq, path);
    }
  }
  return pathsBySeq;
}

/** Returns `parts` with the input of each edit or write call reduced to its path. */
export function redactEditCalls(parts: AssistantPart[]): AssistantPart[] {
  return parts.map((part) => (isEditCall(part) ? redactCallInput(part) : part));
}

/**
 * Returns the parts of an assistant message as sent in a request. The content of a `write` call is removed when its
 * result is retired.
 */
export function getVisibleParts(
  { seq, parts }: Extract<Message, { role: 'assistant' }>,
  results: ToolMessage[] | undefined,
  retired: Set<number>,
): AssistantPart[] {
  if (retired.has(seq)) return redactEditCalls(parts);
  const retiredCallIds = results
    ?.filter((result) => result.read && retired.has(result.seq))
    .map((result) => result.call);
  return retiredCallIds?.length
    ? parts.map((part) => (isEditCall(part) && retiredCallIds.includes(part.id) ? redactCallInput(part) : part))
    : parts;
}

/**
 * Reduces the input of `call` to its path. No placeholder is used: models imitate their own calls and would write it
 * into a file.
 */
function redactCallInput(call: ToolCall): ToolCall {
  return { ...call, input: JSON.stringify({ path: parseCallPath(call) }) };
}

function isEditCall(part: AssistantPart): part is ToolCall {
  return part.type === 'call' && (part.name === 'edit' || part.name === 'write');
}

export function parseCallPath({ input }: ToolCall): string {
  try {
    return posix.normalize(JSON.parse(input).path.replaceAll(sep, '/'));
  } catch {
    return '';
  }
}
