import type { ContentBlock, PromptCapabilities } from '@agentclientprotocol/sdk';
import { createRefusalError } from '../../contracts/errors.ts';
import type { UserPart } from '../../contracts/model.ts';
import { computeDigest } from '../../util/digest.ts';
import type { PromptInput } from '../external/adapter.ts';
import type { AcpProfile } from './profiles.ts';

/**
 * Builds the content blocks of a prompt. Context is sent as embedded resources if the agent supports them: they arrive
 * untruncated, and are excluded from Claude's title request. Their URIs are not file paths, so that no agent reads the
 * disk instead.
 */
export function buildPromptBlocks(
  { context, text }: PromptInput,
  capabilities: PromptCapabilities,
  profile: AcpProfile,
): ContentBlock[] {
  // Gemini CLI silently drops the images of a prompt that also contains a resource.
  const needsPlainText = profile.id === 'gemini' && context.some((part) => part.type === 'image');
  const toContextBlock = (body: string): ContentBlock =>
    capabilities.embeddedContext && !needsPlainText
      ? {
          type: 'resource',
          resource: { uri: `waybill://context/${computeDigest(body).slice(-12)}`, mimeType: 'text/plain', text: body },
        }
      : { type: 'text', text: body };

  const blocks = mergeTextParts(context).map((part): ContentBlock => {
    if (part.type === 'text') return toContextBlock(part.text);
    if (capabilities.image) return { type: 'image', mimeType: part.mediaType, data: part.base64 };
    throw createRefusalError(
      'unsupported',
      `${profile.label} does not accept images.`,
      'Drop the image, or choose another runner.',
    );
  });
  if (text !== null) {
    // Gemini CLI writes each resource's URI into the message, directly before the first word.
    const separator = profile.id === 'gemini' && blocks.length > 0 ? '\n' : '';
    // An agent treats a leading slash or dollar sign as one of its own commands, and would drop the files. Gemini CLI
    // omits a message that starts with a question mark from a resumed session.
    blocks.push({ type: 'text', text: `${separator}${/^\s*[/$?]/.test(text) ? 'Message:\n' : ''}${text}` });
  }

  // Claude inlines any file named by an `@path` in the last block that it builds, and it puts resources last.
  const hasMention = [text, ...context.map((part) => (part.type === 'text' ? part.text : ''))].some((body) =>
    body?.includes('@'),
  );
  if (hasMention && !profile.ignoresMentions) blocks.push(toContextBlock('End of message.'));
  return blocks;
}

/**
 * Merges adjacent text parts. Agents add a heading to every resource, which would cost tokens for each of a thousand
 * files.
 */
function mergeTextParts(parts: UserPart[]): UserPart[] {
  const merged: UserPart[] = [];
  for (const part of parts) {
    const last = merged.at(-1);
    if (last?.type === 'text' && part.type === 'text') last.text += part.text;
    else merged.push({ ...part });
  }
  return merged;
}
