// Use cases for editors, which need a thread's id before its first message, and list threads across projects.
import { LIMITS } from '../../contracts/limits.ts';
import type { Message } from '../../contracts/messages.ts';
import type { Page, Thread } from '../../contracts/records.ts';
import { generateId } from '../../store/ids.ts';
import type { App } from '../app.ts';
import { listProjects, type ProjectLocation } from '../project/location.ts';
import { listProjectThreads } from './thread-records.ts';

/** Returns an id for `createReservedThread`. Nothing is stored, so an unused editor session leaves no empty thread. */
export function reserveThreadId(): string {
  return generateId('t');
}

export function createReservedThread(app: App, { project, workspace }: ProjectLocation, id: string): Thread {
  return app.store.threads.create({ id, project: project.id, home: workspace.root });
}

/** Lists the threads of the checkout at `location`, or of every project if it is null. The newest update is first. */
export function listEditorThreads(app: App, location: ProjectLocation | null, cursor?: string): Page<Thread> {
  const limit = LIMITS.relayDefaultPageSize;
  if (location) {
    const page = listProjectThreads(app, location.project.id, { limit, cursor });
    const { root } = location.workspace;
    return { ...page, items: page.items.filter(({ home, worktree }) => home === root || worktree?.root === root) };
  }
  // Merging can leave only part of a project's page, so the cursor of the most recent cut applies to all projects.
  const pages = listProjects(app).map(({ id }) => listProjectThreads(app, id, { limit, cursor }));
  const threads = pages
    .flatMap(({ items }) => items)
    .toSorted((left, right) => right.updated_at - left.updated_at || (left.id < right.id ? 1 : -1));
  const cursorsByLastThread = new Map(pages.map((page) => [page.items.at(-1), page.cursor]));
  const lastIndex = threads.findIndex((thread) => cursorsByLastThread.get(thread));
  if (lastIndex < 0) return { items: threads, cursor: null };
  return { items: threads.slice(0, lastIndex + 1), cursor: cursorsByLastThread.get(threads[lastIndex])! };
}

/** Lists a thread's messages, oldest first, including compacted ones but not those that the user took out. */
export function listTranscriptMessages(app: App, threadId: string): Message[] {
  const { messages } = app.store;
  const endSeq = messages.getNextSeq(threadId);
  return messages
    .listBefore(threadId, endSeq, endSeq, 'all')
    .filter(({ state }) => state === 'active' || state === 'compacted');
}
