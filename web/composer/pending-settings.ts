// Settings chosen before a thread exists stay in its draft, so that choosing one creates no empty thread.
import { readJson } from '../api/client.ts';
import { getApiClient } from '../api/query-client.ts';
import { type DraftKey, type DraftSettings, getDraftStore, updateDraft } from './draft.ts';

const SETTING_COMMAND = /^\/(agent|model|mode|tier|effort)\s+(?:"([^"]+)"|([^\s"]+))$/;

/**
 * If `line` changes a setting of a thread that does not exist yet, validates the value with a preview, stores it in the
 * draft and returns true.
 */
export async function deferSettingCommand(draftKey: DraftKey, line: string): Promise<boolean> {
  const [, key, quoted, bare] = SETTING_COMMAND.exec(line) ?? [];
  if (draftKey.thread || !key) return false;
  const value = key === 'effort' && bare === 'default' ? undefined : (quoted ?? bare);
  const previous = getDraftStore(draftKey).get().settings;
  const settings: DraftSettings = { ...previous, ...(key === 'agent' && { model: undefined }), [key]: value };
  await readJson(getApiClient().context.$post({ json: { settings } }));
  updateDraft(() => ({ settings }), draftKey);
  return true;
}

/** Stores `settings` with `thread`. In a draft, they apply to one run only. */
export async function saveThreadSettings(thread: string, { agent, ...others }: DraftSettings = {}): Promise<void> {
  // The agent is first, because changing it resets the model.
  for (const [key, value] of Object.entries({ agent, ...others }))
    if (value) await getApiClient().threads.slash.$post({ json: { thread, prompt: `/${key} "${value}"` } });
}
