// Codex threads of the project that were started outside Waybill.
import { createUsageError, type Problem, WaybillError } from '../contracts/errors.ts';
import type { ThreadList, ThreadPage, ThreadSummary } from '../contracts/relay.ts';
import type { NativeThread } from '../runners/codex/native-threads.ts';
import type { ExternalRunnerOptions } from '../runners/external/adapter.ts';
import { computeDigest } from '../util/digest.ts';
import type { RelayReadContext } from './context.ts';
import { maskTitle, takeNewestWithinLimit } from './redact.ts';

export const NATIVE_CURSOR_PREFIX = 'codex.';
const TURNS_PER_REQUEST = 25;

const importCodexThreads = () => import('../runners/codex/native-threads.ts');

/** Returns whether `id` is a UUID. Codex thread ids are UUIDs, and Waybill's never are. */
export function isNativeThreadId(id: string): boolean {
  return /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(id);
}

export function createNoAdapterProblem(source: 'codex' | 'acp'): Problem {
  return {
    code: 'no_adapter',
    message: `${source === 'codex' ? 'Codex is not' : 'No ACP agent is'} installed, so its threads cannot be reached.`,
    remedy: 'Install it, or name its command under [runners] in config.toml.',
  };
}

export function requireCodexOptions(context: RelayReadContext): ExternalRunnerOptions {
  const options = context.findRunner('codex');
  if (!options) throw new WaybillError('refused', createNoAdapterProblem('codex'));
  return options;
}

export async function listUnadoptedThreads(
  context: RelayReadContext,
  limit: number,
  cursor: string,
): Promise<ThreadList> {
  const { listNativeThreads } = await importCodexThreads();
  const codexCursor = cursor.slice(NATIVE_CURSOR_PREFIX.length) || null;
  const page = await listNativeThreads(requireCodexOptions(context), context.workspace, { limit, cursor: codexCursor });
  const unadopted = page.items.filter(({ id }) => !context.store.receipts.findAdoptingThread(id));
  return {
    threads: await Promise.all(unadopted.map((thread) => buildThreadSummary(context, thread, null))),
    cursor: page.cursor && NATIVE_CURSOR_PREFIX + page.cursor,
  };
}

export async function readNativeThreadStatus(
  context: RelayReadContext,
  id: string,
): Promise<ThreadSummary & { revision: number }> {
  const { readNativeThread } = await importCodexThreads();
  const { thread, turn } = await readNativeThread(requireCodexOptions(context), id, {
    workspace: context.workspace,
    limit: 1,
  });
  return buildThreadSummary(context, thread, computeNativeRevision(thread, turn));
}

/**
 * Reads one page of a Codex thread. Codex paginates by turn, so `cursor` encodes a Codex cursor and the id of the
 * message to stop before.
 */
export async function readNativeThreadPage(
  context: RelayReadContext,
  id: string,
  { limit, cursor, chars }: { limit: number; cursor?: string | null; chars: number },
): Promise<ThreadPage> {
  const { readNativeThread } = await importCodexThreads();
  const cursorParams = new URLSearchParams(cursor ?? '');
  const [turns, before] = [cursorParams.get('turns'), cursorParams.get('before')];
  const query = { workspace: context.workspace, limit: TURNS_PER_REQUEST, cursor: turns || null };
  const page = await readNativeThread(requireCodexOptions(context), id, query);
  const endIndex = before ? page.items.findIndex((item) => item.id === before) : page.items.length;
  if (endIndex < 0 || (cursor && turns === null))
    throw createUsageError(
      'bad_cursor',
      `The cursor is not valid for the current state of thread ${id}.`,
      'Read it again without a cursor.',
    );

  const requested = page.items
    .slice(Math.max(0, endIndex - limit), endIndex)
    .map((item) => ({ ...item, redacted: false }));
  const messages = await takeNewestWithinLimit(requested, context.redactor, chars);
  const nextCursorParams: Record<string, string> | null =
    messages.length < endIndex
      ? { turns: turns ?? '', before: messages[0]!.id }
      : page.cursor
        ? { turns: page.cursor }
        : null;
  return {
    thread: await buildThreadSummary(
      context,
      page.thread,
      turns ? null : computeNativeRevision(page.thread, page.turn),
    ),
    messages,
    cursor: nextCursorParams && String(new URLSearchParams(nextCursorParams)),
  };
}

/**
 * Derives a revision. Codex has no counter and its timestamps are whole seconds, so the last `turn` id distinguishes
 * two changes within one second.
 */
function computeNativeRevision({ updated_at }: NativeThread, turn: string | null): number {
  return updated_at * 100 + Number.parseInt(computeDigest(turn ?? '').slice(-4), 16);
}

async function buildThreadSummary<Revision extends number | null>(
  context: RelayReadContext,
  { id, title, updated_at }: NativeThread,
  revision: Revision,
): Promise<ThreadSummary & { revision: Revision }> {
  const masked = await maskTitle(title, context.redactor);
  return { id, title: masked, revision, status: 'external', source: 'codex', run: null, updated_at };
}
