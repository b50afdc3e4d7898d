import type { WireAttachment, WireDraft } from '../../src/server/draft-schema.ts';
import { getCurrentRoute, type Route } from '../shell/router.ts';
import { createStore, createPersistentStore, type Store } from '../lib/store.ts';
import { computeUploadDigest, deleteUpload, saveUpload, readUpload } from './uploads.ts';
import { buildMessageText, type LineComment } from '../diff/comments.ts';

/** A workspace file, or an uploaded file whose bytes are stored in IndexedDB under the id `upload`. */
export type DraftAttachment = { path: string } | { name: string; upload: string; digest?: string; charset?: string };

export type DraftSettings = NonNullable<WireDraft['settings']>;

export interface ComposerDraft {
  text: string;
  skills: string[];
  attachments: DraftAttachment[];
  comments?: LineComment[];
  /** Accepted suggestions. They become pins of the thread when the draft is sent. */
  pins?: string[];
  /** The settings chosen for a thread that does not exist yet. */
  settings?: DraftSettings;
}

export type DraftKey = Pick<Route, 'project' | 'thread'>;

export const EMPTY_DRAFT: ComposerDraft = { text: '', skills: [], attachments: [] };

const draftStores = new Map<string, Store<ComposerDraft>>();

/** Returns the draft store of a thread, or of the project's next new thread. Drafts persist across reloads. */
export function getDraftStore({ project, thread }: DraftKey): Store<ComposerDraft> {
  const key = `draft:${project}:${thread ?? 'new'}`;
  if (!draftStores.has(key)) draftStores.set(key, createPersistentStore(key, EMPTY_DRAFT));
  return draftStores.get(key)!;
}

export function updateDraft(
  change: (draft: ComposerDraft) => Partial<ComposerDraft>,
  draftKey: DraftKey = getCurrentRoute(),
): void {
  const previous = getDraftStore(draftKey).get();
  const next = { ...previous, ...change(previous) };
  const retainedUploads = new Set(next.attachments.map((attachment) => 'upload' in attachment && attachment.upload));
  for (const attachment of previous.attachments)
    if ('upload' in attachment && !retainedUploads.has(attachment.upload)) void deleteUpload(attachment.upload);
  const isEmpty =
    next.text === '' &&
    next.skills.length + next.attachments.length === 0 &&
    !next.comments?.length &&
    !next.pins?.length &&
    !next.settings;
  getDraftStore(draftKey).set(isEmpty ? EMPTY_DRAFT : next);
}

/** Moves a draft to another key, for when a command creates the thread that the draft belongs to. */
export function moveDraft(from: DraftKey, to: DraftKey): void {
  getDraftStore(to).set({ ...getDraftStore(from).get(), settings: undefined });
  getDraftStore(from).set(EMPTY_DRAFT);
}

export async function serializeDraft(
  thread: string | undefined,
  { text, comments, skills, attachments, pins, settings }: ComposerDraft,
): Promise<WireDraft> {
  const serialized = attachments.map(async (attachment) =>
    'path' in attachment
      ? attachment
      : { name: attachment.name, charset: attachment.charset, base64: await readUpload(attachment) },
  );
  return {
    thread,
    prompt: buildMessageText(text, comments),
    skills,
    pins,
    settings,
    attachments: await Promise.all(serialized),
  };
}

export async function deserializeAttachment(attachment: WireAttachment): Promise<DraftAttachment> {
  if ('path' in attachment) return attachment;
  const { base64, ...metadata } = attachment;
  return { ...metadata, upload: await saveUpload(base64), digest: await computeUploadDigest(base64) };
}

/** Incremented on each request to focus the composer. */
export const focusRequestStore: Store<number> = createStore(0);

export function focusComposer(): void {
  focusRequestStore.set(focusRequestStore.get() + 1);
}
