import * as v from 'valibot';
import { createOperationError } from '../../contracts/errors.ts';
import { formatToolCallSubject } from '../../contracts/text/labels.ts';
import { dependsOnEarlierRead } from '../../conversation/pruning/state.ts';
import { listToolExchanges, type ToolExchange } from '../../conversation/request/describe.ts';
import { createSuccessResult, defineTool, type Tool } from '../tool.ts';

const MAX_LISTED_RESULTS = 200;

export const recallTool: Tool = defineTool({
  name: 'recall',
  description:
    'Get back an old tool result that was pruned or cleared, without running the tool again. ' +
    'Without id, lists those results.',
  needs: 'history',
  isOutputBounded: true,
  input: { id: v.optional(v.string()) },
  async run({ id }, { host: { conversation } }) {
    const exchanges = listToolExchanges(conversation.getLedger(), conversation.getMessages());
    if (id === undefined) return createSuccessResult(formatPrunedList(exchanges));

    const exchange = exchanges.findLast(({ call, result }) => id === String(result.seq) || id === call.id);
    if (!exchange)
      throw createOperationError(
        'not_pruned',
        `No tool result has the id ${id}.`,
        'Call recall without id for a list.',
      );
    if (!exchange.pruned) throw createOperationError('not_pruned', `Result ${id} is still in the conversation above.`);
    if (dependsOnEarlierRead(exchange.result)) {
      const message = `Result ${id} only pointed to an earlier copy of ${exchange.result.read?.path}.`;
      throw createOperationError('not_pruned', message, 'Read the file again.');
    }
    const {
      role: _role,
      seq: _seq,
      run: _run,
      state: _state,
      at: _at,
      call: _call,
      name: _name,
      ...result
    } = exchange.result;
    return result;
  },
});

function formatPrunedList(exchanges: ToolExchange[]): string {
  const lines = exchanges
    .filter(({ pruned, result }) => pruned && !dependsOnEarlierRead(result))
    .map(({ call, result }) => `id ${result.seq}: ${call.name} ${formatToolCallSubject(call).replaceAll('\n', ' ')}`);
  const omittedCount = lines.length - MAX_LISTED_RESULTS;
  const heading = omittedCount > 0 ? [`[${omittedCount} earlier results are not listed.]`] : [];
  return [...heading, ...lines.slice(-MAX_LISTED_RESULTS)].join('\n') || 'No result has been pruned.';
}
