import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { convertErrorToProblem } from '../../src/contracts/errors.ts';
import { Button } from './button.tsx';
import { joinClassNames, TONE_TEXT_CLASSES } from '../lib/class-names.ts';
import { type DisplayedProblem, RemedyContext } from './remedy-context.ts';

export function EmptyState({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center gap-1 px-6 py-10 text-center">
      <span className="mb-2 rounded-lg border border-dashed border-edge p-2.5 text-soft">
        <Icon className="size-5!" />
      </span>
      <p className="font-medium">{title}</p>
      <div className="text-soft">{children}</div>
    </div>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className="animate-spin" />;
}

export function LoadingSkeleton(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="w-full animate-pulse space-y-2.5 p-4">
      {['w-2/3', 'w-5/6', 'w-1/2'].map((width) => (
        <div key={width} className={joinClassNames('h-3 rounded bg-wash', width)} />
      ))}
    </div>
  );
}

const NOTICE_STYLES = {
  bad: { Icon: CircleAlert, box: 'border-bad/30 bg-bad/5' },
  warn: { Icon: TriangleAlert, box: 'border-warn/30 bg-warn/5' },
  plain: { Icon: Info, box: '' },
};

interface NoticeProps {
  problem: DisplayedProblem;
  tone?: keyof typeof NOTICE_STYLES;
  /** Buttons that act on it. */
  children?: ReactNode;
}

/** A problem's message and remedy, with a button for each action that the remedy names. */
export function Notice({ problem, tone = 'bad', children }: NoticeProps): ReactNode {
  const { Icon, box } = NOTICE_STYLES[tone];
  const { text, actions } = use(RemedyContext)(problem);
  return (
    <div className={joinClassNames('flex items-start gap-2.5 rounded-lg border px-3 py-2', box)}>
      <Icon className={joinClassNames('mt-0.75', TONE_TEXT_CLASSES[tone])} />
      <div className="min-w-0 flex-1 wrap-anywhere whitespace-pre-wrap">
        <p>{problem.message}</p>
        {text && <p className="text-soft">{text}</p>}
        <div className="flex flex-wrap gap-1.5 pt-1.5 pb-0.5 empty:hidden">
          {actions.map(({ title, run }) => (
            <Button key={title} small onClick={() => run()}>
              {title}
            </Button>
          ))}
        </div>
      </div>
      {children}
    </div>
  );
}

type Query<T> = Pick<UseQueryResult<T>, 'data' | 'error'> & { refetch(): unknown };

/** Shows a query's data, or its loading or error state. */
export function QueryView<T>({ query, children }: { query: Query<T>; children(data: T): ReactNode }): ReactNode {
  if (!query.error) return query.data === undefined ? <LoadingSkeleton /> : children(query.data);
  return (
    <div role="alert" className="w-full p-3">
      <Notice problem={convertErrorToProblem(query.error)}>
        <Button small onClick={() => query.refetch()}>
          Try again
        </Button>
      </Notice>
    </div>
  );
}
