import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { readJson } from '../../api/client.ts';
import { useApiQuery } from '../../api/query-client.ts';
import { Markdown } from '../../markdown/markdown.tsx';
import { QueryView } from '../../ui/states.tsx';

/** Folds a model's reasoning. `children` are mounted only while it is unfolded. */
export function ReasoningDisclosure({ children }: { children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="group flex h-6 items-center gap-2 font-medium text-soft hover:text-ink"
      >
        <ChevronRight className="group-aria-expanded:rotate-90" />
        Reasoning
      </button>
      {isOpen && <div className="my-1 ml-1.5 border-l pl-3.5 text-soft *:text-sm">{children}</div>}
    </>
  );
}

export function StoredReasoning({ thread, seq }: { thread: string; seq: number }): ReactNode {
  return (
    <ReasoningDisclosure>
      <ReasoningText thread={thread} seq={seq} />
    </ReasoningDisclosure>
  );
}

function ReasoningText({ thread, seq }: { thread: string; seq: number }): ReactNode {
  const query = useApiQuery(['fixed', thread, 'reasoning', seq], (api) =>
    readJson(api.threads[':id'].messages[':seq'].$get({ param: { id: thread, seq: String(seq) } })),
  );
  return <QueryView query={query}>{({ reasoning }) => <Markdown text={reasoning} />}</QueryView>;
}
