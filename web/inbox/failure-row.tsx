import type { ReactNode } from 'react';
import type { Problem } from '../../src/contracts/errors.ts';
import type { ApiClient } from '../api/client.ts';
import { runMutation } from '../api/query-client.ts';
import { Link } from '../shell/link.tsx';
import { navigate, type Route } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { Badge } from '../ui/badge.tsx';
import { findRemedy } from '../remedies/problem-remedies.ts';

interface Props {
  badge: string;
  title: string;
  to: Partial<Route>;
  description: string;
  problem: Problem | null;
  dismiss: (api: ApiClient) => Promise<unknown>;
}

/** A failed run or automation, listed until it is dismissed. */
export function FailureRow({ badge, title, to, description, problem, dismiss }: Props): ReactNode {
  return (
    <li className="flex flex-wrap items-start gap-x-3 gap-y-1 px-3 py-2.5">
      <Badge tone={badge === 'interrupted' ? 'warn' : 'bad'}>{badge}</Badge>
      <div className="min-w-48 flex-1 wrap-anywhere">
        <Link to={to} className="font-medium hover:underline">
          {title}
        </Link>
        <span className="ml-2 text-xs text-soft">{description}</span>
        <p className="text-soft">
          {problem?.message} {problem && findRemedy(problem).text}
        </p>
      </div>
      <Button small onClick={() => navigate(to)}>
        Open
      </Button>
      <Button small variant="quiet" onClick={() => runMutation(dismiss)}>
        Dismiss
      </Button>
    </li>
  );
}
