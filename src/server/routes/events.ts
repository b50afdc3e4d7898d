import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as v from 'valibot';
import { recoverOrphanedRuns } from '../../app/recovery.ts';
import { type ApiEnv, validateRequest, integerParamSchema } from '../request.ts';

/** Pings let the client distinguish an idle stream from a dead connection. */
const PING_INTERVAL_MS = 5000;

const querySchema = v.object({
  after: v.optional(integerParamSchema),
  /** Ends the stream once it has caught up. */
  once: v.optional(v.string()),
});

/**
 * Streams the store's events of all projects, starting after a given event id. A `files` event means that selected
 * files may have changed, and a `workspace` event that any other file may have.
 */
export const eventRoutes = new Hono<ApiEnv>().get('/events', validateRequest('query', querySchema), (c) => {
  const { app, watcher, closing } = c.var;
  const { after, once } = c.req.valid('query');
  const lastEventId = v.safeParse(integerParamSchema, c.req.header('last-event-id'));
  // After a restore, the store's last event id may be lower than the client's cursor.
  let cursor = Math.min(lastEventId.success ? lastEventId.output : (after ?? Infinity), app.events.getLastId());
  let { version: filesVersion, workspaceVersion } = watcher;
  let lastPingAt = 0;

  return streamSSE(c, async (stream) => {
    while (!stream.aborted && !closing.aborted) {
      const page = app.events.listAfter(cursor);
      let text = page.map((event) => `id: ${event.event}\ndata: ${JSON.stringify(event)}\n\n`).join('');
      cursor = page.at(-1)?.event ?? cursor;
      if (filesVersion !== watcher.version) text += `event: files\ndata: ${(filesVersion = watcher.version)}\n\n`;
      if (workspaceVersion !== watcher.workspaceVersion)
        text += `event: workspace\ndata: ${(workspaceVersion = watcher.workspaceVersion)}\n\n`;
      if (Date.now() - lastPingAt >= PING_INTERVAL_MS) {
        lastPingAt = Date.now();
        text += 'event: ping\ndata: {}\n\n';
        // A killed process writes no event, so check for orphaned runs on each ping.
        recoverOrphanedRuns(app);
      }
      if (text) await stream.write(text);
      else if (once) return;
      else await app.events.waitForChange();
    }
  });
});
