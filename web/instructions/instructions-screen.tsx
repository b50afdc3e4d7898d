import { ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCount, formatPlural } from '../../src/contracts/text/format.ts';
import type { EffectiveInstructions, InstructionAgent } from '../../src/contracts/instructions.ts';
import { formatShortDigest } from '../../src/contracts/text/labels.ts';
import { useInstructions } from '../api/queries.ts';
import { useRoute } from '../shell/router.ts';
import { Page } from '../ui/page.tsx';
import { EmptyState, QueryView, Notice } from '../ui/states.tsx';
import { formatTimestamp } from '../lib/format-time.ts';
import { AgentDetail } from './agent-detail.tsx';
import { Conflicts } from './conflicts.tsx';
import { InstructionsGrid } from './instructions-grid.tsx';

export default function InstructionsScreen(): ReactNode {
  return (
    <Page title="Effective Instructions" subtitle="Which agent loads which file">
      <QueryView query={useInstructions(useRoute().thread)}>
        {(report) => <InstructionsReport report={report} />}
      </QueryView>
    </Page>
  );
}

function InstructionsReport({ report }: { report: EffectiveInstructions }): ReactNode {
  const [selected, setSelected] = useState<InstructionAgent>('builtin');
  const { files, bounds } = report;
  const agent = report.agents.find((candidate) => candidate.agent === selected);
  return (
    <div className="mx-auto w-full max-w-6xl space-y-6 p-4 xl:p-6">
      {bounds.truncated && (
        <Notice tone="warn" problem={{ message: 'A limit stopped the search, so some files may be missing here.' }} />
      )}
      {files.length === 0 ? (
        <EmptyState icon={ScrollText} title="No instruction files">
          Write the project’s conventions in AGENTS.md, and this shows which agents load it.
        </EmptyState>
      ) : (
        <InstructionsGrid report={report} selected={selected} onSelect={setSelected} />
      )}
      <Conflicts report={report} />
      {agent && files.length > 0 && <AgentDetail agent={agent} files={files} />}
      <p className="text-xs text-soft">
        Read {formatTimestamp(Date.parse(report.scanned_at))} from{' '}
        {formatPlural(bounds.folders_searched, 'directory', 'directories')} and a list of{' '}
        {formatCount(bounds.files_listed)} files · digest{' '}
        <span className="code">{formatShortDigest(report.digest)}</span> · No agent’s private home is read.
      </p>
    </div>
  );
}
