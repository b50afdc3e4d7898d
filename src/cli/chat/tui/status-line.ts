import type { Preview } from '../../../app/context/preview.ts';
import { sumRunUsage } from '../../../app/format/run.ts';
import { formatCacheWarnings, formatRunConfig } from '../../../app/format/waybill.ts';
import { listCommands } from '../../../app/threads/commands.ts';
import { listThreadRuns } from '../../../app/threads/run-records.ts';
import { loadRunConfig } from '../../../app/threads/threads.ts';
import type { RunConfig } from '../../../app/admission/run-config.ts';
import type { Mode } from '../../../contracts/mode.ts';
import type { Usage } from '../../../contracts/model.ts';
import { formatCount, formatPlural, formatUsageCost } from '../../../contracts/text/format.ts';
import { styleLines } from '../../style.ts';
import type { Chat } from '../chat.ts';
import { wrapRows } from './transcript.ts';

/** A preview composes the whole selection, so it waits until updates have paused. */
const PREVIEW_DELAY_MS = 150;
/** A provider's cache expires without an event, so typing refreshes a preview that is older than this. */
const PREVIEW_MAX_AGE_MS = 20_000;

/** The rows below the editor: what the next run would use, and what the thread has cost. */
export class StatusLine {
  /** A mode that the user has selected, and that is not stored yet. */
  pendingMode: Mode | undefined;
  readonly #chat: Chat;
  readonly #onChange: () => void;
  #runConfig: RunConfig;
  #preview: Preview | undefined;
  #usage: Usage | undefined;
  #jobCount = 0;
  #refreshedAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #controller = new AbortController();

  constructor(chat: Chat, runConfig: RunConfig, onChange: () => void) {
    this.#chat = chat;
    this.#runConfig = runConfig;
    this.#onChange = onChange;
  }

  get mode(): Mode {
    return this.pendingMode ?? this.#runConfig.mode;
  }

  /** Reloads the settings now, and the preview after `PREVIEW_DELAY_MS`. */
  async refresh(): Promise<void> {
    this.cancelRefresh();
    const { app, session, follower } = this.#chat;
    if (follower.isStopped) return;
    const { signal } = (this.#controller = new AbortController());
    this.#refreshedAt = Date.now();
    // An error here, such as invalid settings, is reported when the user sends a message.
    this.#timer = setTimeout(() => void this.#loadPreview(signal).catch(() => undefined), PREVIEW_DELAY_MS);
    this.#runConfig = await loadRunConfig(app, session.location, session.draft).catch(() => this.#runConfig);
    this.#onChange();
  }

  refreshIfStale(): void {
    if (Date.now() - this.#refreshedAt > PREVIEW_MAX_AGE_MS) void this.refresh();
  }

  cancelRefresh(): void {
    clearTimeout(this.#timer);
    this.#controller.abort();
  }

  render(width: number, isIdle: boolean): string[] {
    const preview = this.#preview;
    const { attachments = [] } = this.#chat.session.draft;
    const effort = preview?.waybill.effort?.level ?? this.#runConfig.effort;
    const fields = [
      formatRunConfig({ ...this.#runConfig, mode: this.mode }, null),
      effort && `effort ${effort}`,
      preview && formatWindowUse(preview),
      preview && this.#usage && `cache ${getCacheState(preview)}`,
      this.#usage && `cost ${formatUsageCost(this.#usage)}`,
      attachments.length > 0 && formatPlural(attachments.length, 'attachment'),
      this.#jobCount > 0 && `${formatPlural(this.#jobCount, 'background command')} (/jobs)`,
    ];
    const warnings = preview && isIdle ? formatCacheWarnings(preview, preview.support) : [];
    return wrapRows(
      [...styleLines('dim', [fields.filter(Boolean).join(' · ')]), ...styleLines('yellow', warnings)],
      width,
      '  ',
    );
  }

  async #loadPreview(signal: AbortSignal): Promise<void> {
    const { app, session } = this.#chat;
    const { location, draft } = session;
    const usage = draft.thread ? sumRunUsage(listThreadRuns(app, draft.thread)) : undefined;
    this.#usage = usage?.requests ? usage : undefined;
    const commands = draft.thread ? listCommands(app, location) : [];
    this.#jobCount = commands.filter(({ thread, background }) => background && thread === draft.thread).length;
    const { previewDraft } = await import('../../../app/context/preview.ts');
    const preview = await previewDraft(app, location, { ...draft, suggest: false, prompt: '' }, { signal });
    if (signal.aborted) return;
    this.#preview = preview;
    this.#onChange();
  }
}

/** Formats the size of the next request, with a percentage only if the model's window is known. */
function formatWindowUse({ waybill: { request, budget } }: Preview): string {
  if (!request) return `${formatCount(budget.used_tokens)} tokens selected`;
  const { total_tokens: total, window_tokens: window } = request;
  return window
    ? `${formatCount(total)} of ${formatCount(window)} tokens (${Math.round((100 * total) / window)}%)`
    : `${formatCount(total)} tokens`;
}

function getCacheState({ coldTokens, waybill }: Preview): string {
  if (coldTokens > 0) return 'cold';
  if (waybill.items.some(({ cache }) => cache === 'cached')) return 'warm';
  return waybill.items.some(({ cache }) => cache === 'likely') ? 'likely warm' : 'unknown';
}
