import { type ReactNode, useDeferredValue } from 'react';
import type { Run } from '../../../src/contracts/records.ts';
import type { TimelinePage } from '../../../src/contracts/ui/timeline.ts';
import { deltaStore, joinDeltas } from '../../api/deltas.ts';
import { Markdown } from '../../markdown/markdown.tsx';
import { Spinner } from '../../ui/states.tsx';
import { useStore } from '../../lib/store.ts';
import { ReasoningDisclosure } from './reasoning.tsx';
import { RunningCommands } from '../../commands/command-card.tsx';

export function LiveReply({ run, tail, isWaiting }: { run: Run; tail: TimelinePage; isWaiting: boolean }): ReactNode {
  const deltas = useStore(deltaStore);
  const reasoning = tail.streamed_reasoning + joinDeltas(deltas, run.id, 'reasoning', tail.event);
  const latestText = tail.streamed + joinDeltas(deltas, run.id, 'text', tail.event);
  // Rendering may lag behind a fast stream, but never shows text that has since moved into a stored message.
  const deferredText = useDeferredValue(latestText);
  const text = latestText.startsWith(deferredText) ? deferredText : latestText;
  return (
    <>
      {reasoning && (
        <ReasoningDisclosure>
          <Markdown text={reasoning} />
        </ReasoningDisclosure>
      )}
      {text && (
        <div className="py-1.5">
          <Markdown text={text} />
        </div>
      )}
      <RunningCommands thread={run.thread} background={false} />
      <p role="status" className="flex h-8 items-center gap-2 text-soft">
        {isWaiting ? <span className="m-0.75 size-2 rounded-full bg-signal" /> : <Spinner />}
        {isWaiting ? 'Waiting for your answer' : run.kind === 'compact' ? 'Compacting' : 'Working'}
      </p>
    </>
  );
}
