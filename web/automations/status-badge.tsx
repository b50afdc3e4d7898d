import type { ReactNode } from 'react';
import type { AutomationSummary, StepState } from '../../src/contracts/automation.ts';
import type { Tone } from '../lib/class-names.ts';
import { Badge } from '../ui/badge.tsx';

export type Status = AutomationSummary['status'] | StepState['status'];

export const STATUS_TONES: Record<Status, Tone> = {
  pending: 'plain',
  running: 'cool',
  waiting: 'signal',
  completed: 'good',
  failed: 'bad',
  skipped: 'plain',
  cancelled: 'plain',
  interrupted: 'warn',
};

export function StatusBadge({ status, verified }: { status: Status; verified?: boolean }): ReactNode {
  if (status === 'completed' && verified === false) return <Badge tone="warn">unverified</Badge>;
  return <Badge tone={STATUS_TONES[status]}>{status}</Badge>;
}
