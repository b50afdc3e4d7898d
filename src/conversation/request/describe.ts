// Describes a request from the same ledger and messages that it is rendered from.
import type { Ledger } from '../../contracts/ledger.ts';
import type { FileQuote, Message, ToolCall } from '../../contracts/messages.ts';
import { formatToolCallSubject } from '../../contracts/text/labels.ts';
import type { LineRange, RequestRead, RequestResult, RequestSize } from '../../contracts/waybill.ts';
import { groupResultsByCaller, type ToolMessage } from '../ledger/history.ts';
import { getPrunedSeqs, isEditResult } from '../pruning/state.ts';
import { estimateConversationSize, estimateResultTokens, estimateTokens, getPreambleTokens } from './size.ts';

export function measureRequest(ledger: Ledger, messages: Message[], window: number | null): RequestSize {
  const { history, total } = estimateConversationSize(ledger, messages);
  return {
    system_tokens: ledger.preambleSize?.system ?? 0,
    tools_tokens: ledger.preambleSize?.tools ?? 0,
    context_tokens: total - history,
    history_tokens: history,
    total_tokens: getPreambleTokens(ledger.preambleSize) + total,
    window_tokens: window,
  };
}

/** A tool result of a request, with the call that it answers. */
export interface ToolExchange {
  call: ToolCall;
  result: ToolMessage;
  pruned: boolean;
}

/** Lists the tool results of a request in order, except those that a rebuild replaced by a reference. */
export function listToolExchanges(ledger: Ledger, messages: Message[]): ToolExchange[] {
  const [retired, pruned] = [new Set(ledger.retired), getPrunedSeqs(ledger)];
  const resultsByCaller = groupResultsByCaller(messages);
  return messages.flatMap((message) => {
    if (message.role !== 'assistant') return [];
    const calls = message.parts.filter((part) => part.type === 'call');
    return (resultsByCaller.get(message.seq) ?? [])
      .filter(({ seq }) => !retired.has(seq))
      .map((result) => ({ call: calls.find(({ id }) => id === result.call)!, result, pruned: pruned.has(result.seq) }));
  });
}

export function describeToolResults(exchanges: ToolExchange[]): { results: RequestResult[]; reads: RequestRead[] } {
  return {
    results: exchanges.map(({ call, result, pruned }) => ({
      message: result.seq,
      tool: result.name,
      subject: formatToolCallSubject(call),
      tokens: estimateResultTokens(result),
      pruned,
    })),
    reads: exchanges.flatMap(describeReads),
  };
}

/** Returns the files whose text `result` holds. A reference holds none. */
export function getQuotedFiles({ read, quotes = [] }: ToolMessage): FileQuote[] {
  if (!read || read.reference) return quotes;
  return [{ path: read.path, lines: [read.lines], source_digest: read.source_digest }, ...quotes];
}

/** A result that quotes several files divides its tokens among them by line count. */
function describeReads({ call, result, pruned }: ToolExchange): RequestRead[] {
  const quotes = getQuotedFiles(result);
  const isInCall = isEditResult(result) && !result.failed;
  const tokens = estimateTokens(isInCall ? call.input : result.text);
  const lineCount = countLines(quotes.flatMap(({ lines }) => lines));
  return quotes.map(({ path, lines, source_digest }) => ({
    path,
    lines,
    source_digest,
    tokens: Math.ceil(lineCount > 0 ? (tokens * countLines(lines)) / lineCount : tokens),
    tool: result.name,
    pruned: pruned && !isInCall,
    message: result.seq,
  }));
}

function countLines(ranges: LineRange[]): number {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}
