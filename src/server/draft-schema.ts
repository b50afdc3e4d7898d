import * as v from 'valibot';
import type { PromptDraft } from '../contracts/admission.ts';
import { TIERS } from '../contracts/selection.ts';
import { EFFORTS } from '../contracts/effort.ts';
import { MODES } from '../contracts/mode.ts';

const attachmentSchema = v.union([
  v.object({ path: v.string() }),
  v.pipe(
    v.object({
      name: v.pipe(v.string(), v.nonEmpty(), v.maxLength(255)),
      base64: v.string(),
      charset: v.optional(v.string()),
    }),
    v.transform(({ base64, ...upload }) => ({ ...upload, bytes: Buffer.from(base64, 'base64') })),
  ),
]);

/** A draft as the web client sends it. Strict, so that a mistyped key cannot start a run in another thread or mode. */
export const draftSchema = v.strictObject({
  thread: v.optional(v.string()),
  prompt: v.optional(v.string(), ''),
  attachments: v.optional(v.array(attachmentSchema)),
  skills: v.optional(v.array(v.string())),
  pins: v.optional(v.array(v.string())),
  suggest: v.optional(v.boolean()),
  settings: v.optional(
    v.strictObject({
      agent: v.optional(v.string()),
      model: v.optional(v.string()),
      mode: v.optional(v.picklist(MODES)),
      effort: v.optional(v.picklist(EFFORTS)),
      tier: v.optional(v.picklist(TIERS)),
      budget: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(1))),
    }),
  ),
});

export type WireDraft = v.InferInput<typeof draftSchema>;
export type WireAttachment = v.InferInput<typeof attachmentSchema>;

export function serializeDraft({ thread, skills, attachments }: Omit<PromptDraft, 'prompt'>): WireDraft {
  return {
    thread,
    skills,
    attachments: attachments?.map((attachment) =>
      'path' in attachment
        ? attachment
        : {
            name: attachment.name,
            charset: attachment.charset,
            base64: Buffer.from(attachment.bytes).toString('base64'),
          },
    ),
  };
}
