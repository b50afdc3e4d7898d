import { Bot, FlaskConical, ShieldQuestion, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StepView } from '../../src/contracts/automation.ts';
import { joinClassNames, TONE_TEXT_CLASSES } from '../lib/class-names.ts';
import { Spinner } from '../ui/states.tsx';
import { computeGraphLayout, NODE_SIZE } from './graph-layout.ts';
import { STATUS_TONES } from './status-badge.tsx';

type GraphStep = Pick<StepView, 'id' | 'type' | 'needs'> & Partial<Pick<StepView, 'status'>>;

const ICONS = { agent: Bot, approval: ShieldQuestion, verify: SquareTerminal, trial: FlaskConical };

/** A workflow's steps, laid out from left to right. The steps of a run show their status. */
export function WorkflowGraph({
  name,
  steps,
  verified,
}: {
  name: string;
  steps: GraphStep[];
  verified?: boolean;
}): ReactNode {
  const { width, height, nodes, edges } = computeGraphLayout(steps);
  return (
    <div role="group" aria-label={`Graph of ${name}`} tabIndex={0} className="max-h-[50vh] overflow-auto px-3.5">
      <div className="relative" style={{ width, height }}>
        <svg aria-hidden style={{ width, height }} className="absolute fill-none" strokeWidth={1.5}>
          {edges.map(({ from, to, path }) => (
            <path
              key={`${from.id} ${to.id}`}
              d={path}
              className={isEdgeTraversed(from, to) ? 'stroke-good' : 'stroke-edge'}
            />
          ))}
        </svg>
        <ol>
          {nodes.map(({ step, x, y }) => (
            <StepNode key={step.id} step={step} verified={verified} left={x} top={y} />
          ))}
        </ol>
      </div>
    </div>
  );
}

function StepNode({
  step: { id, type, needs, status },
  verified,
  ...position
}: {
  step: GraphStep;
  verified?: boolean;
  left: number;
  top: number;
}): ReactNode {
  const Icon = ICONS[type];
  const isUnverified = type === 'agent' && status === 'completed' && verified === false;
  const tone = isUnverified ? 'warn' : STATUS_TONES[status ?? 'pending'];
  return (
    <li
      title={needs.length > 0 ? `${id} needs ${needs.join(', ')}` : id}
      style={{ ...NODE_SIZE, ...position }}
      className={joinClassNames(
        'absolute flex items-center gap-2 rounded-lg border bg-sheet px-2.5',
        tone === 'plain' ? 'border-edge' : 'border-current/60',
        status === 'skipped' && 'border-dashed',
        TONE_TEXT_CLASSES[tone],
      )}
    >
      {status === 'running' ? <Spinner /> : <Icon />}
      <span className="min-w-0 leading-tight">
        <span className="block truncate font-medium text-ink">{id}</span>{' '}
        <span className="text-xs">{isUnverified ? 'unverified' : (status ?? type)}</span>
      </span>
    </li>
  );
}

function isEdgeTraversed(from: GraphStep, to: GraphStep): boolean {
  return from.status === 'completed' && !['pending', 'skipped', 'cancelled'].includes(to.status ?? 'pending');
}
