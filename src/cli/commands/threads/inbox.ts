import { formatTable } from '../../../app/format/table.ts';
import { submitApprovalAnswer, findApproval, getPendingApproval, loadInbox } from '../../../app/threads/inbox.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import { createRefusalError } from '../../../contracts/errors.ts';
import { promptForApproval } from '../../approval.ts';
import type { Cli } from '../../cli.ts';

export function handleInbox(cli: Cli): void {
  const items = loadInbox(cli.app, cli.location);
  const rows = [
    ...items.approvals.map(({ id, thread, kind, title, stale }) => [
      id,
      thread,
      stale ? `stale, so it cannot be sent: ${title}` : `approve ${kind}: ${title}`,
    ]),
    ...items.unapplied.map(({ thread, thread_title }) => ['', thread, `apply or discard: ${thread_title}`]),
    ...items.runs.map(({ id, thread, status, error }) => [
      id,
      thread,
      `${status}: ${error?.message.split('\n', 1)[0] ?? ''}`,
    ]),
    ...items.automations.map(({ id, thread, kind, name, problem }) => [
      id,
      thread ?? '',
      `${kind} ${name}: ${problem.message.split('\n', 1)[0]}`,
    ]),
  ];
  cli.printResult(
    items,
    rows.length > 0 ? formatTable([['ID', 'THREAD', 'NEEDS'], ...rows]) : ['Nothing needs your attention.'],
  );
}

export async function handleApprove(cli: Cli, id: string): Promise<void> {
  assertNotInsideRun(cli.env, 'Answering an approval');
  if (!cli.isInteractive)
    throw createRefusalError(
      'no_terminal',
      'Approving requires a terminal to display the preview.',
      'Run it in one, or use: waybill ui',
    );
  await promptForApproval(cli.app, getPendingApproval(cli.app, id));
  const approval = findApproval(cli.app, id);
  cli.printResult(approval, [
    `Approval ${id} is ${approval?.status}.${approval?.status === 'stale' ? ' Nothing was sent.' : ''}`,
  ]);
}

export function handleDeny(cli: Cli, id: string, { reason }: { reason?: string } = {}): void {
  cli.printResult(submitApprovalAnswer(cli.app, id, { decision: 'deny', reason }), [`Approval ${id} is denied.`]);
}
