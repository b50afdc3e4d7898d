import { Hono } from 'hono';
import * as v from 'valibot';
import { loadThreadDiffs } from '../../app/threads/diffs.ts';
import { requireThread } from '../../app/project/location.ts';
import { requireRun } from '../../app/context/preview.ts';
import { runSlashCommand } from '../../app/slash/dispatch.ts';
import { cancelThreadRuns, deleteThread } from '../../app/threads/threads.ts';
import { pruneAutomationThreads } from '../../app/threads/prune.ts';
import { listThreadRuns } from '../../app/threads/run-records.ts';
import {
  getThreadMessage,
  listProjectThreads,
  readThreadBody,
  renameThread,
} from '../../app/threads/thread-records.ts';
import { getTimelinePage } from '../../app/threads/timeline.ts';
import { getMessageReasoning, getMessageText } from '../../contracts/messages.ts';
import { draftSchema, serializeDraft } from '../draft-schema.ts';
import { type ApiEnv, validateRequest, sendBytes } from '../request.ts';

const THREADS_PER_PAGE = 100;
const MAX_CHART_RUNS = 60;

const optionalString = v.optional(v.string());
const titleSchema = v.pipe(v.string(), v.trim(), v.nonEmpty(), v.maxLength(200));
const listSchema = v.object({
  search: optionalString,
  cursor: optionalString,
  automations: v.optional(v.picklist(['true', 'false'])),
});
const pruneSchema = v.strictObject({
  older_than_days: v.optional(v.pipe(v.number(), v.minValue(0))),
  dry_run: v.optional(v.boolean()),
});

export const threadRoutes = new Hono<ApiEnv>()
  .get('/', validateRequest('query', listSchema), (c) => {
    const { automations, ...query } = c.req.valid('query');
    const options = { ...query, automations: automations === 'true', limit: THREADS_PER_PAGE };
    return c.json(listProjectThreads(c.var.app, c.var.location.project.id, options));
  })
  .post('/prune', validateRequest('json', pruneSchema), async (c) => {
    const { older_than_days: olderThanDays, dry_run: dryRun } = c.req.valid('json');
    return c.json(await pruneAutomationThreads(c.var.app, c.var.location, { olderThanDays, dryRun }));
  })
  .post('/slash', validateRequest('json', draftSchema), async (c) => {
    const { prompt, ...draft } = c.req.valid('json');
    const result = await runSlashCommand(
      c.var.app,
      { location: c.var.location, draft, signal: c.req.raw.signal },
      prompt,
    );
    return c.json({ ...result, draft: serializeDraft(result.draft) });
  })
  .use('/:id/*', (c, next) => (requireThread(c.var.app, c.var.location, c.req.param('id')), next()))
  .get('/:id', (c) => c.json(requireThread(c.var.app, c.var.location, c.req.param('id'))))
  .patch('/:id', validateRequest('json', v.object({ title: titleSchema })), (c) =>
    c.json(renameThread(c.var.app, c.req.param('id'), c.req.valid('json').title)),
  )
  .delete('/:id', validateRequest('json', v.object({ discard: v.boolean() })), async (c) =>
    c.json({ warnings: await deleteThread(c.var.app, c.var.location, c.req.param('id'), c.req.valid('json').discard) }),
  )
  .post('/:id/cancel', validateRequest('json', v.object({ run: optionalString })), (c) =>
    c.json({ runs: cancelThreadRuns(c.var.app, c.var.location, c.req.param('id'), c.req.valid('json').run) }),
  )
  .get('/:id/timeline', validateRequest('query', v.object({ from: optionalString, before: optionalString })), (c) =>
    c.json(getTimelinePage(c.var.app, c.var.location, c.req.param('id'), c.req.valid('query'))),
  )
  .get('/:id/runs', (c) =>
    c.json(
      listThreadRuns(c.var.app, c.req.param('id'), MAX_CHART_RUNS).map(({ number, kind, usage }) => ({
        number,
        kind,
        usage,
      })),
    ),
  )
  .get('/:id/diff', validateRequest('query', v.object({ run: optionalString })), async (c) => {
    const { app, location } = c.var;
    const [id, { run }] = [c.req.param('id'), c.req.valid('query')];
    return c.json(
      await loadThreadDiffs(app, location, id, run === undefined ? undefined : requireRun(app, location, id, run)),
    );
  })
  .get('/:id/messages/:seq', (c) => {
    const message = getThreadMessage(c.var.app, c.req.param('id'), Number(c.req.param('seq')));
    const calls = message.role === 'assistant' ? message.parts.filter((part) => part.type === 'call') : [];
    return c.json({
      text: getMessageText(message),
      reasoning: getMessageReasoning(message),
      calls: calls.map(({ id, input }) => ({ id, input })),
    });
  })
  .get('/:id/bodies/:digest', (c) => sendBytes(c, readThreadBody(c.var.app, c.req.param('id'), c.req.param('digest'))));
