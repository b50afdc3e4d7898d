// Baseline request layouts for the same files and conversation, billed by the fake provider's rules.
import { anthropicHandler } from '../../test/support/model/anthropic.ts';
import { countBlockTokens } from '../../test/support/model/blocks.ts';
import type { BilledUsage, ModelExchange, ReceivedRequest, WireJson } from '../../test/support/model/types.ts';

/** One block of a request. */
export interface RequestBlock {
  role: 'user' | 'assistant';
  block: WireJson;
}

export interface Turn {
  /** The framed content of every file in this turn, by path. */
  files: Map<string, string>;
  /** The paths that were edited just before this turn. */
  edited: string[];
  /** The prompt, and the replies and tool results that have followed it so far. */
  entries: RequestBlock[];
}

/** Builds the messages of the current request of the last turn in `turns`. */
export type Layout = (turns: Turn[]) => RequestBlock[];

export const LAYOUTS: Record<string, Layout> = {
  'Rebuild on every change': (turns) => [
    addCacheMarker(createTextBlock('user', concatFiles(turns.at(-1)!))),
    ...markLastBlock(turns.flatMap((turn) => turn.entries)),
  ],

  // Order: finished history, editable files, current messages. An edit moves the current messages to the history, and
  // only the files have a cache marker.
  "Aider's order and markers": (turns) => {
    const current = Math.max(
      0,
      turns.findLastIndex((turn) => turn.edited.length > 0),
    );
    return [
      ...turns.slice(0, current).flatMap((turn) => turn.entries),
      createTextBlock('user', concatFiles(turns.at(-1)!)),
      addCacheMarker(createTextBlock('assistant', 'Ok.')),
      ...turns.slice(current).flatMap((turn) => turn.entries),
    ];
  },

  'Append each changed file': (turns) =>
    markLastBlock(
      turns.flatMap((turn, index) => {
        if (index === 0) return [addCacheMarker(createTextBlock('user', concatFiles(turn))), ...turn.entries];
        const resentFiles = turn.edited.map((path) => turn.files.get(path)).join('');
        return resentFiles ? [createTextBlock('user', resentFiles), ...turn.entries] : turn.entries;
      }),
    ),

  // A lower bound on cost: it never updates the files, so it is not a usable layout.
  'Floor: never send a change': (turns) => [
    addCacheMarker(createTextBlock('user', concatFiles(turns[0]!))),
    ...markLastBlock(turns.flatMap((turn) => turn.entries)),
  ],
};

/**
 * Creates a billing function with its own simulated cache. `template` supplies the model, the tools and the system
 * prompt, which gets a cache marker.
 */
export function createBiller(): (template: ReceivedRequest, entries: RequestBlock[], now: number) => BilledUsage {
  const cacheState: Pick<ModelExchange, 'prefixes' | 'caches'> = { prefixes: new Map(), caches: new Map() };
  return (template, entries, now) => {
    const body = {
      ...template.body,
      system: template.body.system.map((block: WireJson) => ({ ...block, cache_control: CACHE_MARKER })),
      messages: entries.map(({ role, block }) => ({ role, content: [block] })),
    };
    const blocks = anthropicHandler.parseBlocks(body, cacheState.caches);
    const exchange: ModelExchange = {
      ...cacheState,
      requestNumber: 0,
      headers: template.headers,
      model: body.model,
      body,
      blocks,
      now,
      window: undefined,
    };
    anthropicHandler.validate(exchange);
    const { read, write } = anthropicHandler.applyCache(exchange);
    return {
      input_tokens: countBlockTokens(blocks),
      cache_read_tokens: read,
      cache_write_tokens: write,
      output_tokens: 0,
    };
  };
}

const CACHE_MARKER = { type: 'ephemeral' };

function concatFiles(turn: Turn): string {
  return [...turn.files.values()].join('');
}

function createTextBlock(role: RequestBlock['role'], text: string): RequestBlock {
  return { role, block: { type: 'text', text } };
}

function addCacheMarker({ role, block }: RequestBlock): RequestBlock {
  return { role, block: { ...block, cache_control: CACHE_MARKER } };
}

function markLastBlock(entries: RequestBlock[]): RequestBlock[] {
  return entries.with(-1, addCacheMarker(entries.at(-1)!));
}
