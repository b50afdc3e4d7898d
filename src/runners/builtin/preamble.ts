import type { PreambleSize } from '../../contracts/ledger.ts';
import type { ToolSpec } from '../../contracts/model.ts';
import { estimateTokens } from '../../conversation/request/size.ts';
import { SYSTEM_PROMPT } from './prompts.ts';

export function toToolSpecs(tools: ToolSpec[]): ToolSpec[] {
  return tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
}

/** Estimates the tokens of the system prompt and of `tools`. */
export function measurePreamble(tools: ToolSpec[]): PreambleSize {
  return { system: estimateTokens(SYSTEM_PROMPT), tools: estimateTokens(JSON.stringify(toToolSpecs(tools))) };
}
