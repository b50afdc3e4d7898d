// Attachments belong to their messages, so dropping one changes the ledger, not the selection.
import type { Ledger } from '../../contracts/ledger.ts';
import type { App } from '../app.ts';
import { assertThreadIdle } from '../project/location.ts';

/** Returns the ids of the attachments in a conversation. */
export function getAttachmentIds(ledger: Ledger | null | undefined): string[] {
  return (ledger?.placements ?? []).flatMap((placement) =>
    placement.form === 'body' && placement.attached ? [placement.block.id] : [],
  );
}

/** Detaches the attachments `ids` from their messages. The next run treats a body without a message as dropped. */
export function detachAttachments(app: App, thread: string, ids: string[]): void {
  const { db, threads } = app.store;
  db.transaction(() => {
    assertThreadIdle(app, thread);
    const ledger = threads.state.get(thread, 'ledger');
    if (!ledger) return;
    const placements = ledger.placements.map((placement) =>
      placement.form === 'body' && ids.includes(placement.block.id) ? { ...placement, attached: undefined } : placement,
    );
    threads.state.set(thread, 'ledger', { ...ledger, placements });
  });
}
