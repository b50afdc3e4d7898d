// What each vendor documents for a whole model family, so that a new model works before the price data lists it.
import { type EffortSupport, getEffortRange } from '../../contracts/effort.ts';
import type { RouteProtocol } from '../../contracts/settings.ts';
import { getVendorModelName, parseClaudeGeneration, parseModelGeneration } from './model-names.ts';

/** Returns the effort levels of `model`. Each default is the one that the vendor's own agent sends. */
export function getEffortSupport(model: string, protocol: RouteProtocol): EffortSupport {
  const name = getVendorModelName(model);
  if (protocol === 'ollama') return { efforts: ['none', ...getEffortRange('low', 'high')] };
  const support = getClaudeEfforts(name) ?? getOpenAiEfforts(name) ?? getGeminiEfforts(name);
  if (!support) return { efforts: getEffortRange('none', protocol === 'gemini' ? 'xhigh' : 'max') };
  // From GPT-5.4, OpenAI's own Chat Completions endpoint rejects tools together with an effort.
  const rejectsDefault = protocol === 'openai-chat' && parseModelGeneration(model, 'gpt') >= 5.4;
  return rejectsDefault ? { efforts: support.efforts } : support;
}

/** Returns the maximum output tokens of one reply, or null if the family is unknown. */
export function getFamilyOutputLimit(model: string): number | null {
  const name = getVendorModelName(model);
  const claude = parseClaudeGeneration(name);
  if (claude >= 4.6) return 128_000;
  if (claude >= 3.7) return claude < 4.5 && name.includes('opus') ? 32_000 : 64_000;
  if (claude > 0) return claude === 3 ? 4096 : 8192;
  if (parseModelGeneration(name, 'gpt') >= 5 && !name.includes('-chat')) return 128_000;
  return parseModelGeneration(name, 'gemini') >= 2.5 ? 65_536 : null;
}

function getClaudeEfforts(name: string): EffortSupport | undefined {
  const generation = parseClaudeGeneration(name);
  if (generation === 0) return undefined;
  if (generation < 3.7) return { efforts: [] };
  if (generation < 4.6) return { efforts: ['none', ...getEffortRange('low', 'high')], default_effort: 'medium' };
  if (generation < 4.7) return { efforts: ['none', ...getEffortRange('low', 'high'), 'max'], default_effort: 'high' };
  const efforts = getEffortRange('low', 'max');
  if (generation < 5) return { efforts: ['none', ...efforts], default_effort: generation === 4.7 ? 'xhigh' : 'high' };
  return { efforts, default_effort: generation >= 5.2 ? 'medium' : 'high' };
}

function getOpenAiEfforts(name: string): EffortSupport | undefined {
  if (/^o\d/.test(name)) return { efforts: getEffortRange('low', 'high'), default_effort: 'medium' };
  const generation = parseModelGeneration(name, 'gpt');
  if (generation === 0) return undefined;
  if (generation < 5 || name.includes('-chat')) return { efforts: [] };
  if (name.includes('-pro')) return { efforts: generation === 5 ? ['high'] : getEffortRange('medium', 'xhigh') };
  if (generation === 5) return { efforts: getEffortRange('minimal', 'high'), default_effort: 'medium' };

  const efforts = getEffortRange('low', generation >= 5.6 ? 'max' : generation >= 5.2 ? 'xhigh' : 'high');
  const alwaysReasons = /-astra|-cyber/.test(name) || (generation >= 6.1 && name.includes('-sol'));
  const defaultsToLow = generation >= 6.1 || /-astra|^gpt-5\.6-sol/.test(name);
  return { efforts: alwaysReasons ? efforts : ['none', ...efforts], default_effort: defaultsToLow ? 'low' : 'medium' };
}

function getGeminiEfforts(name: string): EffortSupport | undefined {
  const generation = parseModelGeneration(name, 'gemini');
  if (generation === 0) return undefined;
  if (generation < 2.5) return { efforts: [] };
  // Gemini 2.5 chooses its own thinking budget by default.
  if (generation < 3) return { efforts: getEffortRange('low', 'high') };
  const lowest = generation < 3.7 && name.includes('-flash') ? 'minimal' : 'low';
  return { efforts: getEffortRange(lowest, /hydrogen|neon/.test(name) ? 'xhigh' : 'high'), default_effort: 'high' };
}
