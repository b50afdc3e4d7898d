import { listAgentNames } from '../../../../app/admission/run-config.ts';
import { listProjectThreads } from '../../../../app/threads/thread-records.ts';
import type { Mode } from '../../../../contracts/mode.ts';
import { formatCost } from '../../../../contracts/text/format.ts';
import type { ThreadListItem } from '../../../../contracts/ui/thread-list.ts';
import type { Chat } from '../../chat.ts';
import { createFuzzyFinder, type PickerItem, type PickerOptions } from './picker.ts';

const MAX_LISTED_THREADS = 500;
const MAX_SEARCH_RESULTS = 50;

const MODE_DESCRIPTIONS: Record<Mode, string> = {
  read: 'Changes nothing',
  ask: 'Asks before each change',
  edit: 'Edits files without asking',
  auto: 'Edits files and runs commands without asking',
};

/** Returns the picker for `input`, a command that lacks its argument. Each item's value is the command to run. */
export async function findCommandPicker(chat: Chat, input: string): Promise<PickerOptions | undefined> {
  const { app, session } = chat;
  const search = /^\/search(?:\s+(.*))?$/s.exec(input);
  if (search || input === '/threads') return createThreadPicker(chat, search?.[1]);
  if (input === '/mode') {
    const items = Object.entries(MODE_DESCRIPTIONS).map(([mode, description]) => createItem('mode', mode, description));
    return { title: 'Mode', findItems: createFuzzyFinder(items) };
  }
  if (input === '/agent') {
    const names = await listAgentNames(app, session.location);
    return { title: 'Agent', findItems: createFuzzyFinder(names.map((name) => createItem('agent', name))) };
  }
  if (input !== '/model') return undefined;
  const { routes, runners } = await (await import('../../../../app/project/models.ts')).listAvailableModels(app);
  const items = [
    ...routes.flatMap(({ models, protocol }) => models.map((model) => createItem('model', model, protocol))),
    ...runners.map((name) => createItem('agent', name, 'installed agent')),
  ];
  const findMatches = createFuzzyFinder(items);
  const isUnlistedModel = (query: string): boolean =>
    /^\S+\/\S+$/.test(query) && !items.some(({ label }) => label === query);
  return {
    title: 'Model',
    findItems: (query) => [
      ...findMatches(query),
      ...(isUnlistedModel(query) ? [createItem('model', query, 'as typed')] : []),
    ],
  };
}

function createItem(command: string, argument: string, description?: string): PickerItem {
  return { value: `/${command} "${argument}"`, label: argument, description };
}

/** Lists the threads whose messages contain the query, and then those whose titles match it fuzzily. */
function createThreadPicker({ app, session }: Chat, initialQuery: string | undefined): PickerOptions {
  const projectId = session.location.project.id;
  const findByTitle = createFuzzyFinder(
    listProjectThreads(app, projectId, { limit: MAX_LISTED_THREADS }).items.map(createThreadItem),
  );
  return {
    title: 'Threads',
    initialQuery,
    findItems(query) {
      const search = query.trim();
      const hits = search
        ? listProjectThreads(app, projectId, { limit: MAX_SEARCH_RESULTS, search }).items.map(createThreadItem)
        : [];
      return [...hits, ...findByTitle(query).filter(({ value }) => !hits.some((hit) => hit.value === value))];
    },
  };
}

function createThreadItem({ id, title, updated_at, forked_from, status, cost_usd, match }: ThreadListItem): PickerItem {
  const details = [
    new Date(updated_at).toLocaleDateString('sv'),
    id,
    cost_usd !== null && formatCost(cost_usd),
    forked_from && 'fork',
    status !== 'idle' && status,
  ];
  return {
    value: `/threads ${id}`,
    label: title || '(no title)',
    description: details.filter(Boolean).join(' · '),
    detail: match?.excerpt,
  };
}
