import { ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ApprovalSummary } from '../../../src/contracts/ui/timeline.ts';
import { escapeSingleLine } from '../../../src/contracts/text/escape.ts';
import { showBody } from '../../context/content-dialog.tsx';

/** The approvals that are no longer pending. Each opens the exact preview that it applied to. */
export function ResolvedApprovals({ thread, approvals }: { thread: string; approvals: ApprovalSummary[] }): ReactNode {
  return approvals
    .filter(({ status }) => status !== 'pending')
    .map(({ id, title, status, preview }) => (
      <button
        key={id}
        type="button"
        className="flex h-6 max-w-full items-center gap-2 text-soft hover:text-ink"
        onClick={() => showBody(thread, preview, { title, description: `The preview that was ${status}` })}
      >
        {status === 'approved' ? <ShieldCheck className="text-good" /> : <ShieldX className="text-bad" />}
        <span className="font-medium capitalize">{status}</span>
        {status === 'stale' && <span className="whitespace-nowrap">Nothing was sent.</span>}
        <span className="code truncate">{escapeSingleLine(title)}</span>
      </button>
    ));
}
