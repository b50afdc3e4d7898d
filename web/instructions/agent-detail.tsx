import type { ReactNode } from 'react';
import { formatBytes } from '../../src/contracts/text/format.ts';
import type { AgentInstructions, InstructionFile } from '../../src/contracts/instructions.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { TONE_TEXT_CLASSES } from '../lib/class-names.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { Section } from '../ui/page.tsx';
import { DescriptionItem } from '../ui/badge.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { LOAD_STATUS_STYLES } from './load-status.ts';
import { ClippedContent } from '../ui/clipped-content.tsx';

export function AgentDetail({ agent, files }: { agent: AgentInstructions; files: InstructionFile[] }): ReactNode {
  const { facts, cap_bytes: maxBytes } = agent;
  const loads = files.flatMap(({ path, loads: { [agent.agent]: load } }) =>
    load && load.status !== 'ignored' ? [{ path, ...load }] : [],
  );
  const basis = [
    facts.basis === 'own' ? 'Its own code answers' : facts.basis,
    facts.version,
    facts.checked_on && `checked ${facts.checked_on}`,
    facts.stale && 'stale',
  ];
  return (
    <Section title={`How ${agent.name} reads them`}>
      <div className="card divide-y">
        <dl className="grid grid-cols-3 gap-x-6 gap-y-3 p-3">
          <DescriptionItem name="Precedence" className="col-span-3">
            {agent.precedence}
          </DescriptionItem>
          <DescriptionItem name="Loads at the start">
            {formatBytes(agent.loaded_bytes)}
            {maxBytes !== null && ` of at most ${formatBytes(maxBytes)}`}
          </DescriptionItem>
          <DescriptionItem name="Basis">{basis.filter(Boolean).join(', ')}</DescriptionItem>
          <DescriptionItem name="Not inspected">{agent.not_inspected.join(', ') || 'Nothing'}</DescriptionItem>
          {agent.uncertainties.length > 0 && (
            <DescriptionItem name="Uncertain" className="col-span-3">
              {agent.uncertainties.join(' ')}
            </DescriptionItem>
          )}
        </dl>
        {loads.length > 0 && (
          <ClippedContent className="rounded-b-lg">
            <VirtualList
              measured
              label={`Files that ${agent.name} reads`}
              items={loads}
              rowHeight={32}
              className="max-h-80 py-1"
            >
              {({ path, status, reason, scope }) => (
                <div className="grid grid-cols-[minmax(0,1fr)_64px_2fr] gap-3 px-3 py-1.5">
                  <PathName path={path} />
                  <span className={TONE_TEXT_CLASSES[LOAD_STATUS_STYLES[status].tone]}>
                    {LOAD_STATUS_STYLES[status].title}
                  </span>
                  <span className="wrap-anywhere text-soft">
                    {escapeSingleLine(scope === '.' ? reason : `${reason} Scope: ${scope}`)}
                  </span>
                </div>
              )}
            </VirtualList>
          </ClippedContent>
        )}
      </div>
    </Section>
  );
}
