import { Check, ChevronRight, Ellipsis, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatPlural } from '../../../src/contracts/text/format.ts';
import type { ApprovalSummary, TimelineStep } from '../../../src/contracts/ui/timeline.ts';
import { escapeSingleLine } from '../../../src/contracts/text/escape.ts';
import { readJson } from '../../api/client.ts';
import { useApiQuery } from '../../api/query-client.ts';
import { runSlashCommand } from '../../composer/actions.ts';
import { Button } from '../../ui/button.tsx';
import { EscapedTextBlock } from '../../ui/escaped-text.tsx';
import { QueryView } from '../../ui/states.tsx';
import { ResolvedApprovals } from './resolved-approvals.tsx';
import { StoredReasoning } from './reasoning.tsx';
import type { CommandRecord } from '../../../src/contracts/commands.ts';
import { AccessBadge, showCommandOutput, useCommands } from '../../commands/command-card.tsx';

/** A group of tool calls, collapsed into one line. */
export function StepsEntry({
  thread,
  steps,
  approvals,
}: {
  thread: string;
  steps: TimelineStep[];
  approvals: ApprovalSummary[];
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const failedCount = steps.filter(({ result }) => result?.failed).length;
  const recentLabels = steps.slice(-4).map(({ name, subject }) => escapeSingleLine(`${name} ${subject}`.trim()));
  return (
    <>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="group flex h-6 w-full items-center gap-2 text-left text-soft hover:text-ink"
      >
        <ChevronRight className="group-aria-expanded:rotate-90" />
        <span className="font-medium whitespace-nowrap">{formatPlural(steps.length, 'step')}</span>
        {failedCount > 0 && <span className="whitespace-nowrap text-bad">{failedCount} failed</span>}
        {!isOpen && <span className="code truncate">{recentLabels.join(' · ')}</span>}
      </button>
      {isOpen && (
        <ul className="card my-1 divide-y overflow-hidden">
          {steps.map((step, index) => (
            <StepRow key={index} thread={thread} step={step} />
          ))}
        </ul>
      )}
      <ResolvedApprovals thread={thread} approvals={approvals} />
    </>
  );
}

function StepRow({ thread, step }: { thread: string; step: TimelineStep }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const command = useCommands(thread).find(({ id }) => id === step.result?.command);
  const [Icon, state, colour] = !step.result
    ? ([Ellipsis, 'No result yet', 'text-soft'] as const)
    : step.result.failed
      ? ([X, 'Failed', 'text-bad'] as const)
      : ([Check, 'Done', 'text-good'] as const);
  return (
    <li>
      {step.has_reasoning && (
        <div className="px-3 pt-1">
          <StoredReasoning thread={thread} seq={step.call} />
        </div>
      )}
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="code flex h-7.5 w-full items-center gap-2 px-3 hover:bg-paper"
      >
        <Icon role="img" aria-label={state} className={colour} />
        <span className="font-semibold whitespace-nowrap">{escapeSingleLine(step.name)}</span>
        <span className="mr-auto truncate">{escapeSingleLine(step.subject)}</span>
        {command && <AccessBadge access={command.access} />}
      </button>
      {isOpen && <StepDetail thread={thread} step={step} command={command} />}
    </li>
  );
}

function StepDetail({
  thread,
  step: { id, call, result },
  command,
}: {
  thread: string;
  step: TimelineStep;
  command: CommandRecord | undefined;
}): ReactNode {
  const query = useApiQuery(['fixed', thread, call, id, result?.seq], async (api) => {
    const fetchMessage = (seq: number) =>
      readJson(api.threads[':id'].messages[':seq'].$get({ param: { id: thread, seq: String(seq) } }));
    const [callMessage, resultMessage] = await Promise.all([fetchMessage(call), result && fetchMessage(result.seq)]);
    return {
      input: callMessage.calls.find((toolCall) => toolCall.id === id)?.input ?? '',
      output: resultMessage?.text,
    };
  });
  return (
    <QueryView query={query}>
      {({ input, output }) => (
        <div className="divide-y border-t bg-paper">
          <EscapedTextBlock text={input} className="max-h-32 text-soft" />
          {output !== undefined && <EscapedTextBlock text={output} className="max-h-72" />}
          {result && (
            <div className="flex flex-wrap p-1">
              {command && (
                <Button small variant="quiet" onClick={() => showCommandOutput(command)}>
                  Show the whole output
                </Button>
              )}
              <Button small variant="quiet" onClick={() => runSlashCommand(`/remove ${result.seq}`)}>
                Remove this result from the conversation
              </Button>
            </div>
          )}
        </div>
      )}
    </QueryView>
  );
}
