import { Hono } from 'hono';
import * as v from 'valibot';
import { abridgeWaybill } from '../../app/context/abridge.ts';
import { submitPrompt } from '../../app/admission/submit.ts';
import { formatOmissions, formatWaybillSummary } from '../../app/format/waybill.ts';
import { loadAdmittedContext, getPayloadContent, requireRun } from '../../app/context/preview.ts';
import { steerRun } from '../../app/threads/threads.ts';
import { getRunWaybill } from '../../app/threads/run-records.ts';
import type { Run } from '../../contracts/records.ts';
import { draftSchema } from '../draft-schema.ts';
import { type ApiEnv, validateRequest, threadParamSchema, sendBytes } from '../request.ts';

const requestParamSchema = v.object({ ...threadParamSchema.entries, request: v.optional(v.string()) });
const contentParamSchema = v.object({
  item: v.optional(v.string()),
  request: v.optional(v.string()),
  patch: v.optional(v.picklist(['true', 'false'])),
});

/** `:ref` is a run's id, or its number in the thread. */
export const runRoutes = new Hono<ApiEnv>()
  .post('/', validateRequest('json', draftSchema), async (c) =>
    c.json(await submitPrompt(c.var.app, c.var.location, c.req.valid('json'))),
  )
  .get('/:ref', validateRequest('query', requestParamSchema), async (c) => {
    const { thread, request } = c.req.valid('query');
    const run = getRunByRef(c.var, c.req.param('ref'), thread);
    return c.json({ run, waybill: abridgeWaybill((await loadAdmittedContext(c.var.app, run, request)).waybill) });
  })
  .get('/:ref/summary', (c) => {
    const run = getRunByRef(c.var, c.req.param('ref'));
    const waybill = getRunWaybill(c.var.app, run);
    return c.json({
      digest: waybill.digest,
      line: formatWaybillSummary(waybill, run.runner),
      omissions: formatOmissions(waybill, 3),
    });
  })
  .get('/:ref/content', validateRequest('query', contentParamSchema), async (c) => {
    const { item, request, patch } = c.req.valid('query');
    const composed = await loadAdmittedContext(c.var.app, getRunByRef(c.var, c.req.param('ref')), request);
    return sendBytes(c, await getPayloadContent(composed, c.var.location, item, { patch: patch === 'true' }));
  })
  .post('/:ref/steer', validateRequest('json', v.object({ text: v.pipe(v.string(), v.nonEmpty()) })), (c) => {
    steerRun(c.var.app, getRunByRef(c.var, c.req.param('ref')).id, c.req.valid('json').text);
    return c.json({});
  });

function getRunByRef({ app, location }: ApiEnv['Variables'], ref: string, thread?: string): Run {
  return requireRun(app, location, thread, ref);
}
