import type { ReactNode } from 'react';
import { formatPlural } from '../../src/contracts/text/format.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { useInstructions } from '../api/queries.ts';
import { Link } from '../shell/link.tsx';
import type { DraftPreview } from './use-draft-preview.ts';

/**
 * The instruction files that the selected runner loads at startup. For the builtin runner, they are read from the
 * waybill.
 */
export function InstructionsSummary({ thread, next }: { thread: string | undefined; next: DraftPreview }): ReactNode {
  const { data, error } = useInstructions(thread);
  const runner = next.setup.runner ?? 'builtin';
  const runnerInstructions = data?.agents.find(({ agent }) => agent === runner);
  const ruleItems = next.waybill.items.filter(({ reasons, omission }) => reasons.includes('rule') && !omission);
  const files = runner === 'builtin' ? ruleItems.map(({ id }) => id) : runnerInstructions?.order;
  const conflictCount = data?.conflicts.filter(
    ({ agents }) => runnerInstructions && agents.includes(runnerInstructions.agent),
  ).length;

  let label = data || error ? `Unknown for ${runner}` : '…';
  if (files)
    label =
      files.length === 0
        ? 'No instructions'
        : escapeSingleLine(files[0]!) + (files.length > 1 ? ` and ${files.length - 1} more` : '');
  return (
    <Link to={{ screen: 'instructions', thread }} title="Effective Instructions" className="hover:underline">
      {label}
      {conflictCount ? <span className="text-warn"> · {formatPlural(conflictCount, 'conflict')}</span> : null}
    </Link>
  );
}
