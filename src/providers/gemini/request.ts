import type { Content, CreateCachedContentConfig, Part, ThinkingConfig, ThinkingLevel } from '@google/genai/web';
import type { AssistantPart } from '../../contracts/messages.ts';
import type { ModelMessage, ModelRequest } from '../../contracts/model.ts';
import { getRequestEffort, type ProviderRequest } from '../adapter.ts';
import { getToolCalls, parseCallInput } from '../history.ts';
import { parseModelGeneration } from '../model-info/model-names.ts';
import { getThinkingBudget } from '../output-limit.ts';

/** `id` is set if Gemini assigned the call's id. */
export type PartState = { signature?: string; id?: string };

/** The placeholder that Google documents for a call that no Gemini model signed. */
const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator';

/** Builds the fields that belong either to a request or to its explicit cache, never to both. */
export function buildPreamble({
  system,
  tools,
}: ModelRequest): Pick<CreateCachedContentConfig, 'systemInstruction' | 'tools'> {
  const functionDeclarations = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters,
  }));
  return {
    ...(system && { systemInstruction: { parts: [{ text: system }] } }),
    ...(tools.length > 0 && { tools: [{ functionDeclarations }] }),
  };
}

export function buildThinkingConfig(providerRequest: ProviderRequest): ThinkingConfig | undefined {
  const generation = parseModelGeneration(providerRequest.model, 'gemini');
  const effort = getRequestEffort(providerRequest);
  if (effort === null) return generation >= 2.5 ? { includeThoughts: true } : undefined;
  if (effort === 'none') return { thinkingBudget: 0 };
  if (generation === 2.5) return { includeThoughts: true, thinkingBudget: getThinkingBudget(effort) };
  return { includeThoughts: true, thinkingLevel: effort.toUpperCase() as ThinkingLevel };
}

export function toGeminiContents(messages: ModelMessage[], model: string): Content[] {
  return messages.map((message, index) => {
    if (message.role === 'assistant') return { role: 'model', parts: toModelParts(message.parts, model) };
    if (message.role === 'user') {
      const parts = message.parts.map((part) =>
        part.type === 'text' ? { text: part.text } : { inlineData: { mimeType: part.mediaType, data: part.base64 } },
      );
      return { role: 'user', parts };
    }
    const previous = messages[index - 1];
    const calls = previous?.role === 'assistant' ? getToolCalls(previous.parts) : [];
    const parts = message.results.map(({ name, text, failed, images }, resultIndex) => ({
      functionResponse: {
        id: getPartState(calls[resultIndex]).id,
        name,
        response: failed ? { error: text } : { output: text },
        parts: images?.map(({ mediaType, base64 }) => ({ inlineData: { mimeType: mediaType, data: base64 } })),
      },
    }));
    return { role: 'user', parts };
  });
}

function toModelParts(parts: AssistantPart[], model: string): Part[] {
  const generation = parseModelGeneration(model, 'gemini');
  // An alias such as gemini-flash-latest has no version number, and is treated as a new model.
  const callToSign = generation === 0 || generation >= 3 ? getToolCalls(parts)[0] : undefined;
  return parts.flatMap((part): Part[] => {
    const { signature, id } = getPartState(part);
    const thoughtSignature = signature ?? (part === callToSign ? PLACEHOLDER_SIGNATURE : undefined);
    if (part.type === 'call')
      return [{ functionCall: { id, name: part.name, args: parseCallInput(part) }, thoughtSignature }];
    if (part.type === 'text') return [{ text: part.text, thoughtSignature }];
    // A thought summary is only for display. The model needs only the signature.
    return signature ? [{ text: part.text, thought: true, thoughtSignature }] : [];
  });
}

function getPartState(part: AssistantPart | undefined): PartState {
  return (part?.state ?? {}) as PartState;
}
