import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatPlural } from '../../src/contracts/text/format.ts';
import type { EffectiveInstructions } from '../../src/contracts/instructions.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { Section } from '../ui/page.tsx';

export function Conflicts({ report: { conflicts, agents } }: { report: EffectiveInstructions }): ReactNode {
  if (conflicts.length === 0) return null;
  return (
    <Section title={formatPlural(conflicts.length, 'conflict')}>
      <ul className="card divide-y">
        {conflicts.map(({ message, remedy, agents: affected }, index) => (
          <li
            key={index}
            className="grid grid-cols-[14px_minmax(0,1fr)] gap-x-3 px-3 py-2.5 sm:grid-cols-[14px_140px_minmax(0,1fr)]"
          >
            <TriangleAlert className="mt-0.75 text-warn" />
            <p className="font-medium">
              {agents
                .filter(({ agent }) => affected.includes(agent))
                .map(({ name }) => name)
                .join(', ')}
            </p>
            <p className="wrap-anywhere max-sm:col-start-2">
              {escapeSingleLine(message)} <span className="text-soft">{escapeSingleLine(remedy)}</span>
            </p>
          </li>
        ))}
      </ul>
    </Section>
  );
}
