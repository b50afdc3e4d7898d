import type { ReactNode } from 'react';
import { formatBytes } from '../../src/contracts/text/format.ts';
import type { EffectiveInstructions, InstructionAgent, InstructionLoad } from '../../src/contracts/instructions.ts';
import { joinClassNames, TONE_TEXT_CLASSES } from '../lib/class-names.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { LOAD_STATUS_STYLES } from './load-status.ts';
import { ClippedContent } from '../ui/clipped-content.tsx';

interface Props {
  report: EffectiveInstructions;
  selected: InstructionAgent;
  onSelect(agent: InstructionAgent): void;
}

/** A matrix of instruction files by agent. Selecting a column shows that agent's details below. */
export function InstructionsGrid({ report: { agents, files }, selected, onSelect }: Props): ReactNode {
  const columns = { gridTemplateColumns: `minmax(120px, 3fr) repeat(${agents.length}, minmax(72px, 1fr))` };
  const header = (
    <div className="grid" style={columns}>
      <div role="columnheader" className="caption self-center pl-3">
        File
      </div>
      {agents.map(({ agent, name, loaded_bytes, facts }) => (
        <div
          key={agent}
          role="columnheader"
          className={joinClassNames('flex border-l', agent === selected && 'bg-paper')}
        >
          <button
            type="button"
            aria-pressed={agent === selected}
            className="w-full border-b-2 border-transparent px-1 pt-2 pb-1.5 text-xs aria-pressed:border-signal"
            onClick={() => onSelect(agent)}
          >
            <span className="block font-semibold">{name}</span>
            <span className={facts.stale ? 'text-warn' : 'text-soft'}>
              {facts.stale ? 'stale facts' : formatBytes(loaded_bytes)}
            </span>
          </button>
        </div>
      ))}
    </div>
  );
  return (
    <ClippedContent className="card">
      <VirtualList
        label="Instruction files against agents"
        header={header}
        items={files}
        rowHeight={36}
        className="max-h-[56vh] *:min-w-156"
      >
        {({ path, bytes, loads }, index) => (
          <div className={joinClassNames('grid h-full', index > 0 && 'border-t')} style={columns}>
            <div role="rowheader" className="flex min-w-0 items-center justify-between gap-2 px-3">
              <PathName path={path} />
              <span className="text-xs whitespace-nowrap text-soft max-xl:hidden">
                {bytes === null ? 'missing' : formatBytes(bytes)}
              </span>
            </div>
            {agents.map(({ agent }) => (
              <div
                key={agent}
                role="cell"
                className={joinClassNames('grid place-items-center border-l', agent === selected && 'bg-paper')}
                onClick={() => onSelect(agent)}
              >
                {loads[agent] && <LoadStatusCell load={loads[agent]} />}
              </div>
            ))}
          </div>
        )}
      </VirtualList>
    </ClippedContent>
  );
}

function LoadStatusCell({ load: { status, reason } }: { load: InstructionLoad }): ReactNode {
  const { icon: Icon, tone, title } = LOAD_STATUS_STYLES[status];
  const isIgnored = status === 'ignored';
  return (
    <span
      title={reason}
      className={joinClassNames('flex items-center gap-1 text-xs', isIgnored ? 'text-edge' : TONE_TEXT_CLASSES[tone])}
    >
      <Icon className={isIgnored ? undefined : 'max-lg:hidden'} />
      <span className={isIgnored ? 'sr-only' : undefined}>{title}</span>
    </span>
  );
}
