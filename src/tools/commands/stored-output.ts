import type { RunHost } from '../../contracts/runner.ts';
import { WithheldLines } from '../../secrets/withheld-lines.ts';

/** Masks the lines of withheld files in the `output` of command `id`, unless it started under the current `never_send`. */
export function maskStoredOutput({ conversation, scope }: RunHost, id: string, output: string): string {
  const since = conversation.getLedger().neverSend?.since;
  if (since === undefined) return output;
  const isCurrent = conversation
    .getMessages()
    .some((message) => message.role === 'tool' && message.command === id && message.seq >= since);
  return isCurrent ? output : new WithheldLines(scope).maskText(output);
}
