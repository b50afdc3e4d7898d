// Converts between a reply's output items and assistant parts. From GPT-6.2, OpenAI withholds reasoning whose prefix
// was edited, so items are sent back as they were received. A part's state has the item's fields other than its text.
import type { ResponseInputItem, ResponseOutputItem } from 'openai/resources/responses/responses';
import type { AssistantPart, Json } from '../../contracts/messages.ts';
import type { ReplyBuilder } from '../reply-builder.ts';

type ItemFields = { [key: string]: Json | undefined };

export function addOutputItem(item: ResponseOutputItem, builder: ReplyBuilder): void {
  if (item.type === 'function_call') {
    const { call_id, name, arguments: input, ...fields } = item;
    builder.addCall(call_id, name, typeof input === 'string' ? input : JSON.stringify(input)).state = toState(fields);
  }
  if (item.type === 'message') {
    const text = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
    const [first] = item.content;
    const content = first?.type === 'output_text' ? { ...first, text: undefined } : undefined;
    builder.parts.push({ type: 'text', text, state: toState({ ...item, content }) });
  }
  if (item.type === 'reasoning') {
    const text = (item.summary?.length ? item.summary : (item.content ?? [])).map((part) => part.text).join('\n\n');
    // The provider stores nothing, so an item with only an id could not be looked up again.
    const isSelfContained = item.encrypted_content || item.content?.length;
    builder.parts.push({ type: 'reasoning', text, ...(isSelfContained && { state: toState(item) }) });
  }
}

export function toAssistantItems(parts: AssistantPart[]): ResponseInputItem[] {
  // OpenAI rejects the id of an item whose reasoning is absent, and the id of reasoning whose next item has none.
  const isComplete = parts.every((part) => getItemFields(part).id !== undefined);
  return parts.flatMap((part) => {
    const item = toItem(part);
    const keepsId = isComplete || (part.type === 'reasoning' && !item?.encrypted_content);
    return item ? [{ ...item, ...(!keepsId && { id: undefined }) } as unknown as ResponseInputItem] : [];
  });
}

function toItem(part: AssistantPart): ItemFields | undefined {
  const fields = getItemFields(part);
  if (part.type === 'reasoning') return part.state ? fields : undefined;
  if (part.type === 'call')
    return { type: 'function_call', ...fields, call_id: part.id, name: part.name, arguments: part.input };
  const content = { type: 'output_text', annotations: [], ...(fields.content as object | undefined), text: part.text };
  return { type: 'message', role: 'assistant', ...fields, content: [content] };
}

function getItemFields(part: AssistantPart): ItemFields {
  return (part.state ?? {}) as ItemFields;
}

function toState(fields: object): Json {
  return JSON.parse(JSON.stringify(fields));
}
