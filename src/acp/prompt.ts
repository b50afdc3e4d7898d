import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { App } from '../app/app.ts';
import { type EditorResource, type ResolvedResource, resolveEditorResource } from '../app/context/editor-resources.ts';
import { getSelectionLocations } from '../app/context/pins/pins.ts';
import { loadWorkspaceContext } from '../app/project/location.ts';
import type { SlashSession } from '../app/slash/session.ts';
import type { PromptDraft } from '../contracts/admission.ts';
import { createUsageError } from '../contracts/errors.ts';

/** Converts the `blocks` of a prompt to a draft, and to a `commandLine` in which each project file is a mention. */
export async function convertPrompt(
  app: App,
  { location, draft }: SlashSession,
  blocks: ContentBlock[],
): Promise<{ draft: PromptDraft; commandLine: string }> {
  const scope = await loadWorkspaceContext(app, getSelectionLocations(app, { location, thread: draft.thread }).target);
  const parts: ResolvedResource[] = [];
  for (const block of blocks)
    parts.push(
      block.type === 'text' ? { label: block.text } : await resolveEditorResource(location, scope, toResource(block)),
    );
  const prompt = joinWords(parts.map(({ label }) => label));
  // The mentions are repeated first, because one that follows an open code fence would be ignored.
  const mentions = parts.flatMap(({ label, mention }) => (label === mention ? [mention] : []));
  return {
    commandLine: joinWords(parts.map(({ label, mention }) => mention ?? label)),
    draft: {
      ...draft,
      prompt,
      authored: mentions.length > 0 ? [...mentions, prompt].join('\n') : undefined,
      attachments: [...(draft.attachments ?? []), ...parts.flatMap(({ attachment }) => attachment ?? [])],
      omittedUploads: parts.flatMap(({ omitted }) => omitted ?? []),
    },
  };
}

function toResource(block: Exclude<ContentBlock, { type: 'text' }>): EditorResource {
  switch (block.type) {
    case 'resource_link':
      return { uri: block.uri };
    case 'resource': {
      const { resource } = block;
      return { uri: resource.uri, content: 'text' in resource ? resource.text : Buffer.from(resource.blob, 'base64') };
    }
    case 'image':
      return { uri: block.uri || 'editor:image', content: Buffer.from(block.data, 'base64') };
    default:
      throw createUsageError('unsupported', `Content of type ${block.type} is not supported.`);
  }
}

/** Concatenates `texts`, with a space wherever two of them would otherwise touch. */
function joinWords(texts: string[]): string {
  const nonEmptyTexts = texts.filter(Boolean);
  return nonEmptyTexts
    .map((text, index) => (/^\S\S$/.test((nonEmptyTexts[index - 1]?.at(-1) ?? '') + text[0]) ? ` ${text}` : text))
    .join('');
}
