import { listCommands } from '../../../app/threads/commands.ts';
import { findFirstOpenRun } from '../../../app/threads/run-records.ts';
import { listRecentMessages } from '../../../app/threads/thread-records.ts';
import type { Chat } from '../chat.ts';
import { MessageWriter } from './message-writer.ts';
import { dim } from './theme.ts';
import type { Transcript } from './transcript.ts';

/** The number of messages that a resumed thread shows. */
export const RESUMED_MESSAGE_COUNT = 60;

/** Appends the last `limit` messages of the chat's thread, except those of the active run, which is displayed live. */
export function appendHistory({ app, session }: Chat, transcript: Transcript, limit: number): void {
  const { thread } = session.draft;
  if (!thread) return;
  const activeRunId = findFirstOpenRun(app, thread)?.id;
  const messages = listRecentMessages(app, thread, limit + 1);
  if (messages.length > limit) {
    transcript.appendRows([dim('Earlier messages are not shown. /history shows the whole conversation.')]);
    messages.splice(
      0,
      Math.max(
        1,
        messages.findIndex(({ role }, index) => index > 0 && role !== 'tool'),
      ),
    );
  }
  const writer = new MessageWriter(transcript);
  if (messages.some((message) => message.role === 'tool' && message.command))
    for (const command of listCommands(app, session.location, thread)) writer.commands.set(command.id, command);
  for (const message of messages) if (message.run !== activeRunId) writer.writeMessage(message);
}
