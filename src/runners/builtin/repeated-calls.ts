import type { Message, ToolCall } from '../../contracts/messages.ts';
import type { Tool } from '../../tools/tool.ts';

export interface RepeatedCall {
  call: ToolCall;
  /** The number of steps in which it failed. */
  count: number;
}

/** Counts how often identical calls have failed since anything happened that could change their outcome. */
export class FailedCallCounter {
  readonly #readOnlyTools: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(tools: Tool[]) {
    this.#readOnlyTools = new Set(tools.filter(({ needs }) => needs !== undefined).map(({ name }) => name));
  }

  /** Counts one step's `calls`, whose results are the last of `messages`. Returns its most repeated failure. */
  addStep(calls: ToolCall[], messages: Message[]): RepeatedCall | undefined {
    const results = messages.filter((message) => message.role === 'tool').slice(-calls.length);
    if (results.some(({ failed, name }) => !failed && !this.#readOnlyTools.has(name))) this.reset();

    const failures = new Map<string, RepeatedCall>();
    for (const [index, call] of calls.entries()) {
      const key = `${call.name} ${call.input}`;
      if (results[index]?.failed) failures.set(key, { call, count: (this.#counts.get(key) ?? 0) + 1 });
    }
    for (const [key, { count }] of failures) this.#counts.set(key, count);
    return [...failures.values()].toSorted((a, b) => b.count - a.count)[0];
  }

  reset(): void {
    this.#counts.clear();
  }
}
