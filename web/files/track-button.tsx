import { ListCheck, ListPlus } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { trackSelector, untrackSelector } from '../context/selection-actions.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { Button } from '../ui/button.tsx';

/** `entry` has its own entry in `tracked_files`, and `inherited` is tracked through a directory or a glob. */
export type TrackingState = 'entry' | 'inherited';

/** Returns the state of each tracked path. */
export function useTrackingStates({ tracked }: DraftPreview): Map<string, TrackingState> {
  const entries = useApiQuery(['definitions', 'tracked'], (api) => readJson(api.files.tracked.$get())).data;
  return useMemo(() => {
    const states = new Map<string, TrackingState>();
    for (const [path, { auto_aggregate }] of tracked) if (auto_aggregate) states.set(path, 'inherited');
    for (const { path, auto_aggregate } of entries ?? []) if (auto_aggregate) states.set(path, 'entry');
    return states;
  }, [tracked, entries]);
}

export function TrackButton({
  selector,
  name,
  tracking,
}: {
  selector: string;
  name: string;
  tracking?: TrackingState;
}): ReactNode {
  if (!tracking)
    return (
      <span className="flex w-0 overflow-hidden group-focus-within:w-auto group-hover:w-auto pointer-coarse:w-auto">
        <Button
          small
          variant="quiet"
          icon={ListPlus}
          label={`Track ${name} in project.toml`}
          onClick={() => trackSelector(selector, { auto_aggregate: true })}
        />
      </span>
    );
  const hasEntry = tracking === 'entry';
  return (
    <Button
      small
      variant="quiet"
      icon={ListCheck}
      label={`Untrack ${name}`}
      title={hasEntry ? 'Tracked. Click to untrack.' : 'Tracked through a directory or a glob. Click to leave it out.'}
      className="text-cool!"
      onClick={() => (hasEntry ? untrackSelector(selector) : trackSelector(selector, { auto_aggregate: false }))}
    />
  );
}
