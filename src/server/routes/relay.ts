import { Hono } from 'hono';
import * as v from 'valibot';
import { listThreads, readThread } from '../../app/relay/read.ts';
import { THREAD_SOURCES } from '../../contracts/relay.ts';
import { type ApiEnv, validateRequest } from '../request.ts';

const pageQuerySchema = v.object({
  own: v.optional(
    v.pipe(
      v.picklist(['true', 'false']),
      v.transform((text) => text === 'true'),
    ),
  ),
  cursor: v.optional(v.string()),
  source: v.optional(v.picklist(THREAD_SOURCES)),
});

/** Routes for the same bounded, redacted reads as an agent's thread tools. */
export const relayRoutes = new Hono<ApiEnv>()
  .get('/', validateRequest('query', pageQuerySchema), async (c) =>
    c.json(await listThreads(c.var.app, c.var.location, c.req.valid('query'))),
  )
  .get('/:id', validateRequest('query', pageQuerySchema), async (c) =>
    c.json(await readThread(c.var.app, c.var.location, c.req.param('id'), c.req.valid('query'))),
  );
