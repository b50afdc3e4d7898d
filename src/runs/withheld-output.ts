// A command's output declares no files, so it is searched for those that became withheld after the command ran.
import type { Ledger } from '../contracts/ledger.ts';
import type { Message } from '../contracts/messages.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import { groupResultsByCaller } from '../conversation/ledger/history.ts';
import { WithheldLines } from '../secrets/withheld-lines.ts';

const COMMAND_OUTPUT_TOOLS = new Set(['shell', 'shell_output', 'recall']);

/**
 * Returns `messages` with a quote on each command result before `beforeSeq` that contains a line of a withheld file,
 * or whose command names one.
 */
export function addWithheldOutputQuotes(scope: WorkspaceContext, messages: Message[], beforeSeq = Infinity): Message[] {
  const resultsByCaller = groupResultsByCaller(messages);
  const pathsBySeq = new Map<number, string | undefined>();
  let lines: WithheldLines | undefined;
  for (const caller of messages) {
    if (caller.role !== 'assistant') continue;
    for (const { seq, name, call, text, read, quotes } of resultsByCaller.get(caller.seq) ?? []) {
      if (seq >= beforeSeq || !COMMAND_OUTPUT_TOOLS.has(name) || read || quotes) continue;
      lines ??= new WithheldLines(scope);
      const input = caller.parts.filter((part) => part.type === 'call').find(({ id }) => id === call)?.input ?? '';
      pathsBySeq.set(seq, lines.findQuotedPath(text) ?? lines.paths.find((path) => input.includes(path)));
    }
  }
  return messages.map((message) => {
    const path = pathsBySeq.get(message.seq);
    return path === undefined ? message : { ...message, quotes: [{ path, source_digest: null, lines: [] }] };
  });
}

/**
 * Records the current `never_send` patterns in `ledger`, and marks the command results that they now withhold. No file
 * is read unless a pattern was added, or an edit to the history may have restored an earlier result.
 */
export function screenCommandOutput(
  scope: WorkspaceContext,
  ledger: Ledger,
  messages: Message[],
  before: number,
): { ledger: Ledger; messages: Message[] } {
  const patterns = scope.settings.context.never_send;
  if (patterns.length === 0) return { ledger: { ...ledger, neverSend: undefined }, messages };
  const previous = ledger.neverSend;
  const isUnchanged = previous !== undefined && patterns.every((pattern) => previous.patterns.includes(pattern));
  const since = isUnchanged ? previous.since : Math.max(before, (messages.at(-1)?.seq ?? 0) + 1);
  return {
    ledger: { ...ledger, neverSend: { patterns, since } },
    messages: isUnchanged && ledger.stale === null ? messages : addWithheldOutputQuotes(scope, messages, since),
  };
}
