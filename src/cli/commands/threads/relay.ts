import { formatThreads } from '../../../app/format/threads.ts';
import { THREAD_ENV_VAR } from '../../../app/run-guard.ts';
import { formatThreadPage } from '../../../app/format/relay.ts';
import { listThreads, readThread, getThreadStatus } from '../../../app/relay/read.ts';
import type { RelayListQuery, RelayQuery } from '../../../relay/read.ts';
import type { Cli } from '../../cli.ts';

export async function handleThreadList(cli: Cli, query: RelayListQuery): Promise<void> {
  const page = await listThreads(cli.app, cli.location, { ...query, own: true, inactive: !cli.env[THREAD_ENV_VAR] });
  cli.printResult(page, () => [
    ...formatThreads(page.threads, query),
    ...(page.notice ? [page.notice.message] : []),
    ...formatCursorHint('More', page.cursor),
  ]);
}

export async function handleThreadRead(cli: Cli, id: string, query: RelayQuery): Promise<void> {
  const page = await readThread(cli.app, cli.location, id, query);
  cli.printResult(page, () => [...formatThreadPage(page), ...formatCursorHint('Earlier messages', page.cursor)]);
}

export async function handleThreadStatus(cli: Cli, id: string, { source }: RelayQuery): Promise<void> {
  const thread = await getThreadStatus(cli.app, cli.location, id, source);
  cli.printResult(thread, () => [...formatThreads([thread]), ...(thread.run ? [`Active run: ${thread.run}`] : [])]);
}

function formatCursorHint(label: string, cursor: string | null): string[] {
  return cursor ? [`${label}: --cursor "${cursor}"`] : [];
}
