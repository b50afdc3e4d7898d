import { isSlashCommandName, parseSlashCommandName } from '../../src/contracts/ui/slash.ts';
import { resolveCommandAlias } from '../../src/contracts/ui/slash-aliases.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { readJson, readText } from '../api/client.ts';
import { runMutation, getApiClient } from '../api/query-client.ts';
import { getItemLabel, getUnexpectedOmissions } from '../context/items.ts';
import { getCurrentRoute, navigate } from '../shell/router.ts';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { copyToClipboard } from '../lib/clipboard.ts';
import { createStore, type Store } from '../lib/store.ts';
import { showToast, showErrorToast } from '../ui/toast.tsx';
import {
  updateDraft,
  type ComposerDraft,
  getDraftStore,
  deserializeAttachment,
  moveDraft,
  serializeDraft,
  type DraftKey,
} from './draft.ts';
import { requestNotificationPermission } from '../shell/notifications.ts';
import { deferSettingCommand, saveThreadSettings } from './pending-settings.ts';
import { buildMessageText } from '../diff/comments.ts';
import { isCommandLine } from '../../src/contracts/ui/git-actions.ts';
import { openCommitDialog } from '../git/commit-dialog.tsx';
import { commandOutputStore } from './command-result.ts';
import { runShellCommand } from './shell-command.ts';

const MAX_NAMED_OMISSIONS = 5;

/** The id of the run that this page sent last. */
export const lastSentRunStore: Store<string | null> = createStore<string | null>(null);

/** Submits the draft, or runs it if it is a slash command. On failure, the draft is kept. */
export async function submitDraft(): Promise<void> {
  const draftKey = getCurrentRoute();
  const draft = getDraftStore(draftKey).get();
  // The server expands a prompt command, and sends other text that starts with a slash as a message.
  const commandLine = resolveCommandAlias(draft.text.trim());
  if (isSlashCommandName(parseSlashCommandName(commandLine))) return executeSlashCommand(commandLine, draft);
  if (isCommandLine(draft.text)) {
    await runShellCommand(draft.text.trim());
    return updateDraft((current) => ({ text: getUnsentText(current, draft) }), draftKey);
  }
  void requestNotificationPermission();
  const run = await readJson(getApiClient().runs.$post({ json: await serializeDraft(draftKey.thread, draft) }));
  commandOutputStore.set(null);
  updateDraft(
    (current) => ({
      ...getUnsentMessage(current, draft),
      pins: current.pins?.filter((path) => !draft.pins?.includes(path)),
      skills: current.skills.filter((id) => !draft.skills.includes(id)),
      attachments: current.attachments.filter((attachment) => !draft.attachments.includes(attachment)),
    }),
    draftKey,
  );
  lastSentRunStore.set(run.id);
  await openCreatedThread(draftKey, run.thread);
}

/** Adds the draft's text to the active run `run`, instead of queueing it. */
export async function steerWithDraft(run: string): Promise<void> {
  const draftKey = getCurrentRoute();
  const draft = getDraftStore(draftKey).get();
  const response = await runMutation((api) =>
    api.runs[':ref'].steer.$post({ param: { ref: run }, json: { text: buildMessageText(draft.text, draft.comments) } }),
  );
  if (!response) return;
  updateDraft((current) => getUnsentMessage(current, draft), draftKey);
  lastSentRunStore.set(run);
}

/** Runs a slash command for a button or menu, and shows a toast if it fails. */
export function runSlashCommand(line: string): Promise<void> {
  return executeSlashCommand(line).catch(showErrorToast);
}

/**
 * Runs a slash command, and rejects if it fails. `sourceDraft` is the draft that contained `line`, if the user typed
 * it.
 */
export async function executeSlashCommand(line: string, sourceDraft?: ComposerDraft): Promise<void> {
  const draftKey = getCurrentRoute();
  const clearSourceDraft = (): void =>
    sourceDraft && updateDraft((current) => ({ text: getUnsentText(current, sourceDraft) }), draftKey);
  if (parseSlashCommandName(line) === 'forget') return (clearSourceDraft(), confirmForget(line));
  // With `--ask`, an undo that needs a confirmation changes nothing until it is given.
  if (parseSlashCommandName(line) === 'undo' && !/ --(?:all|ask)\b/.test(line)) line += ' --ask';
  if (await deferSettingCommand(draftKey, line)) return clearSourceDraft();
  return postSlashCommand(line, { onAccepted: clearSourceDraft });
}

function confirmForget(line: string): void {
  openConfirmDialog({
    title: 'Forget the discussion?',
    detail:
      'The model loses every message of this thread. Pins, notes, rules and injections stay. /undo brings the messages back.',
    action: 'Forget',
    danger: true,
    run: () => postSlashCommand(line),
  });
}

async function postSlashCommand(
  line: string,
  options: { onAccepted?(): void; isConfirmed?: boolean } = {},
): Promise<void> {
  const draftKey = getCurrentRoute();
  const body = { ...(await serializeDraft(draftKey.thread, getDraftStore(draftKey).get())), prompt: line };
  const { draft, lines, format, confirm, commit } = await readJson(getApiClient().threads.slash.$post({ json: body }));
  const name = parseSlashCommandName(line);
  options.onAccepted?.();
  if (name === 'skill') updateDraft(() => ({ skills: draft.skills ?? [] }), draftKey);
  if (name === 'attach') {
    const attachments = await Promise.all((draft.attachments ?? []).map(deserializeAttachment));
    updateDraft(() => ({ attachments }), draftKey);
  }
  if (name === 'new' || name === 'threads' || name === 'fork') navigate({ thread: draft.thread });
  else await openCreatedThread(draftKey, draft.thread);

  commandOutputStore.set(null);
  if (commit?.files.length) openCommitDialog(draft.thread, commit);
  else if (confirm && !options.isConfirmed) {
    openConfirmDialog({
      title: confirm.question,
      detail: lines.join('\n'),
      action: 'Yes',
      danger: true,
      run: () => postSlashCommand(confirm.line),
      alternative: confirm.alternative && {
        action: confirm.alternative.label,
        run: () => postSlashCommand(confirm.alternative!.line, { isConfirmed: true }),
      },
    });
  } else if (lines.length === 1 && !lines[0]!.includes('\n') && name !== 'context') showToast(lines[0]!);
  else if (lines.length > 0)
    commandOutputStore.set({ thread: draft.thread, command: line, text: lines.join('\n'), isDiff: format === 'diff' });
}

/**
 * Copies the payload exactly as a model would receive it, followed by the draft. A toast names the items that were not
 * copied.
 */
export function copyPrompt(): void {
  const draftKey = getCurrentRoute();
  const draft = getDraftStore(draftKey).get();
  const serializedDraft = serializeDraft(draftKey.thread, draft);
  const buildPrompt = async (): Promise<string> => {
    const context = await readText(getApiClient().context.content.$post({ json: { draft: await serializedDraft } }));
    const { items, unlisted } = (await readJson(getApiClient().context.$post({ json: await serializedDraft }))).waybill;
    const uncopied = [
      ...getUnexpectedOmissions(items),
      ...items.filter((item) => item.view === 'image' && !item.omission),
    ];
    const labels = uncopied
      .slice(0, MAX_NAMED_OMISSIONS)
      .map((item) => `${getItemLabel(item)} (${item.omission?.code ?? 'image'})`);
    const remainingCount = uncopied.length - labels.length + unlisted;
    if (labels.length > 0)
      showToast(
        escapeSingleLine(`Not copied: ${labels.join(', ')}${remainingCount ? `, and ${remainingCount} more` : ''}`),
        'warn',
      );
    return [context, buildMessageText(draft.text, draft.comments)].filter(Boolean).join('\n');
  };
  copyToClipboard(buildPrompt(), 'Copied the context and your message.');
}

function getUnsentMessage(current: ComposerDraft, sent: ComposerDraft): Pick<ComposerDraft, 'text' | 'comments'> {
  const comments = current.comments?.filter((comment) => !sent.comments?.includes(comment));
  return { text: getUnsentText(current, sent), comments };
}

/** Returns the text that was typed while `sent` was being submitted. */
function getUnsentText(current: ComposerDraft, sent: ComposerDraft): string {
  return current.text.startsWith(sent.text) ? current.text.slice(sent.text.length).trimStart() : current.text;
}

async function openCreatedThread(draftKey: DraftKey, thread: string | undefined): Promise<void> {
  if (draftKey.thread || !thread) return;
  await saveThreadSettings(thread, getDraftStore(draftKey).get().settings).catch(showErrorToast);
  moveDraft(draftKey, { ...draftKey, thread });
  if (getCurrentRoute() === draftKey) navigate({ ...draftKey, thread });
}
