import { findWithheldQuotes, redactEditCalls } from '../../conversation/request/redaction.ts';
import type { Message } from '../../contracts/messages.ts';
import type { Run, Thread } from '../../contracts/records.ts';
import type { Waybill } from '../../contracts/waybill.ts';
import { createWithheldPredicate } from '../../runs/delivery.ts';
import { addWithheldOutputQuotes } from '../../runs/withheld-output.ts';
import type { App } from '../app.ts';
import { requireThread, type ProjectLocation, loadWorkspaceContext } from '../project/location.ts';

export interface ThreadExport {
  thread: Thread;
  messages: Message[];
  runs: (Run & { waybill: Waybill })[];
}

/**
 * Exports all messages of a thread, in any state, and each run with its waybill. An export is meant for sharing, so
 * tool output that quotes a currently withheld file is redacted.
 */
export async function exportThread(app: App, location: ProjectLocation, id: string): Promise<ThreadExport> {
  const { runs } = app.store;
  const thread = requireThread(app, location, id);
  const scope = await loadWorkspaceContext(app, location);
  const isWithheld = createWithheldPredicate(scope);
  const messages = app.store.messages.listAfter(id, 0);
  const withheldPathBySeq = findWithheldQuotes(addWithheldOutputQuotes(scope, messages), isWithheld);
  const redactMessage = (message: Message): Message => {
    if (message.role === 'assistant' && withheldPathBySeq.has(message.seq))
      return { ...message, parts: redactEditCalls(message.parts.filter((part) => part.type !== 'reasoning')) };
    if (message.role !== 'tool') return message;
    const path = message.read && isWithheld(message.read.path) ? message.read.path : withheldPathBySeq.get(message.seq);
    return path === undefined ? message : { ...message, text: `[Left out, because ${path} is withheld.]` };
  };
  return {
    thread,
    messages: messages.map(redactMessage),
    runs: runs.list(id).map((run) => ({ ...run, waybill: runs.getWaybill(run) })),
  };
}
