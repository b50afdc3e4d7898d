import type { StoredEvent } from '../../src/contracts/events.ts';

export type Topic =
  | 'threads'
  | 'thread'
  | 'timeline'
  | 'history'
  | 'runs'
  | 'summary'
  | 'admitted'
  /** The recorded changes of one run. */
  | 'diff'
  /** A thread's current changes, which are read from the disk in a worktree. */
  | 'changes'
  | 'context'
  | 'instructions'
  | 'definitions'
  | 'files'
  | 'commands'
  | 'inbox'
  | 'automation'
  /** Not invalidated by events: the data never changes, or is refetched whenever it is shown. */
  | 'fixed';

export type TopicKey = readonly [Topic];
type QueryKeyPrefix = [Topic, ...unknown[]];

/** The topics that a change to any file of the workspace invalidates. */
export const WORKSPACE_DEPENDENT_TOPICS: Topic[] = ['files', 'changes'];

/** The topics that a change to a selected file, an instruction file or a definition invalidates. */
export const FILE_DEPENDENT_TOPICS: Topic[] = [
  'context',
  'admitted',
  'instructions',
  'definitions',
  'automation',
  'inbox',
];

/** Returns the query key prefixes that `event` invalidates. */
export function getInvalidatedPrefixes(event: StoredEvent): QueryKeyPrefix[] {
  const scopeToThread = (...topics: Topic[]): QueryKeyPrefix[] =>
    topics.map((topic) => (event.thread ? [topic, event.thread] : [topic]));
  switch (event.type) {
    case 'delta':
    case 'output':
      return [];
    case 'command':
      return [['commands']];
    case 'thread':
      return [
        ['threads'],
        ['inbox'],
        ['automation', 'runs'],
        ...scopeToThread('thread', 'context', 'diff', 'changes', 'timeline', 'files'),
      ];
    case 'selection':
      return [['inbox'], ['automation', 'definitions'], ['definitions'], ...scopeToThread('context', 'instructions')];
    case 'run': {
      const hasEnded = event.status !== 'queued' && event.status !== 'running';
      const outcomePrefixes: QueryKeyPrefix[] = hasEnded
        ? [['files'], ...scopeToThread('context', 'diff', 'changes', 'admitted')]
        : [];
      return [
        ['threads'],
        ['inbox'],
        ['summary', event.run],
        ...scopeToThread('thread', 'timeline', 'runs'),
        ...outcomePrefixes,
      ];
    }
    case 'delivered':
      return [['summary', event.run], ...scopeToThread('admitted')];
    case 'message':
      // A message outside a run is an injection.
      return event.run ? scopeToThread('timeline') : scopeToThread('timeline', 'context');
    case 'history':
      return scopeToThread('timeline', 'history', 'context', 'diff', 'changes');
    case 'usage':
      return [['automation', 'runs'], ...scopeToThread('runs', 'context', 'admitted')];
    case 'approval':
      return [['threads'], ['inbox'], ['automation'], ...scopeToThread('thread', 'timeline')];
    case 'cache':
      return scopeToThread('context');
    case 'notice':
      return scopeToThread('timeline');
    case 'automation':
      return [['automation'], ['inbox']];
  }
}
