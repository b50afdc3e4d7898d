import { ArrowUp, Copy, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Problem, convertErrorToProblem } from '../../src/contracts/errors.ts';
import type { Run, Thread } from '../../src/contracts/records.ts';
import { parseSlashCommandName } from '../../src/contracts/ui/slash.ts';
import { runMutation } from '../api/query-client.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { useRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { useStore } from '../lib/store.ts';
import { copyPrompt, steerWithDraft, submitDraft } from './actions.ts';
import { DraftChips } from './chips.tsx';
import { getDraftStore } from './draft.ts';
import { MessageEditor } from './message-editor.tsx';
import { ContextActionsMenu } from './context-actions-menu.tsx';
import { RunConfigMenus } from './run-config-menus.tsx';
import { acceptSuggestion, SuggestionList, useDraftSuggestions } from './suggestions.tsx';
import { isCommandLine } from '../../src/contracts/ui/git-actions.ts';

const MAX_MENTION_WARNINGS = 2;

interface ComposerProps {
  thread: Thread | undefined;
  next: DraftPreview | undefined;
  activeRun: Run | undefined;
}

export function Composer({ thread, next, activeRun }: ComposerProps): ReactNode {
  const route = useRoute();
  const draft = useStore(getDraftStore(route));
  const [isSending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<{ problem: Problem; draftState: string } | null>(null);
  // A refusal is shown only until the text, the run configuration or the blockers change.
  const draftState = JSON.stringify([draft.text, next?.setup, next?.waybill.blockers]);
  const suggestions = useDraftSuggestions(draft, next?.waybill.items ?? []);
  const hasText = draft.text.trim() !== '' || !!draft.comments?.length;
  const isBusy = thread !== undefined && thread.status !== 'idle';
  // Steering carries only text, so a draft with attachments or skills can only be queued.
  const hasAttachmentsOrSkills =
    draft.skills.length > 0 ||
    draft.pins?.length ||
    next?.waybill.items.some(({ reasons }) => reasons.includes('attachment'));
  const canSteer =
    activeRun?.kind === 'prompt' &&
    hasText &&
    !parseSlashCommandName(draft.text) &&
    !isCommandLine(draft.text) &&
    !hasAttachmentsOrSkills;
  const blockers = next?.waybill.blockers ?? [];
  const missingMentions = (next?.waybill.items ?? []).flatMap(({ reasons, omission }) =>
    reasons.includes('attachment') && omission?.code === 'missing' ? [omission] : [],
  );
  const submitProblems =
    refusal?.draftState === draftState && !blockers.some(({ code }) => code === refusal.problem.code)
      ? [refusal.problem]
      : [];

  const sendDraft = (send: () => Promise<void>): void => {
    if (!hasText || isSending) return;
    setSending(true);
    setRefusal(null);
    send()
      .catch((error: unknown) => setRefusal({ problem: convertErrorToProblem(error), draftState }))
      .finally(() => setSending(false));
  };

  return (
    <>
      {[...blockers, ...submitProblems].map((problem) => (
        <div key={problem.message} role="alert">
          <Notice problem={problem} />
        </div>
      ))}
      {missingMentions.slice(0, MAX_MENTION_WARNINGS).map((omission) => (
        <div key={omission.message} role="status" className="text-xs">
          <Notice tone="warn" problem={omission} />
        </div>
      ))}
      <div className="@container relative rounded-xl border border-edge bg-sheet shadow-xs has-[textarea:focus]:border-soft has-[textarea:focus]:ring-3 has-[textarea:focus]:ring-ink/6">
        <DraftChips draft={draft} items={next?.waybill.items ?? []} />
        <MessageEditor
          thread={route.thread}
          text={draft.text}
          placeholder={
            isBusy
              ? 'Queue a message for after this run'
              : 'Describe a task. @ adds a file, / lists commands, ! runs one'
          }
          onSubmit={() => sendDraft(submitDraft)}
          onTab={suggestions.files[0] && (() => acceptSuggestion(suggestions.files[0]!.path))}
        />
        <SuggestionList {...suggestions} />
        <div className="flex items-center gap-0.5 p-1.5 @max-lg:flex-wrap">
          <ContextActionsMenu thread={route.thread} isIdle={!isBusy} />
          <div className="flex min-w-0 gap-0.5 @max-lg:-order-1 @max-lg:w-full">
            {next && <RunConfigMenus thread={route.thread} next={next} />}
          </div>
          <div className="ml-auto flex gap-1 pl-2">
            {next?.setup.runner === null ? (
              <Button icon={Copy} onClick={copyPrompt}>
                Copy prompt
              </Button>
            ) : (
              <Button variant="quiet" icon={Copy} label="Copy prompt" onClick={copyPrompt} />
            )}
            {canSteer && (
              <Button
                title="Add this to the active run"
                disabled={isSending}
                onClick={() => sendDraft(() => steerWithDraft(activeRun.id))}
              >
                Steer
              </Button>
            )}
            {isBusy && (
              <Button
                icon={Square}
                className="*:size-3! *:fill-current"
                label="Stop"
                onClick={() =>
                  runMutation((api) =>
                    api.threads[':id'].cancel.$post({ param: { id: thread.id }, json: { run: activeRun?.id } }),
                  )
                }
              />
            )}
            <Button
              variant="primary"
              icon={ArrowUp}
              label={isBusy ? 'Queue' : 'Send'}
              disabled={!hasText || isSending}
              onClick={({ detail }) => detail < 2 && sendDraft(submitDraft)}
            />
          </div>
        </div>
      </div>
    </>
  );
}
