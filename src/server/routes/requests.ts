import { Hono } from 'hono';
import { requireRun } from '../../app/context/preview.ts';
import { listRunRequests, listThreadRequests } from '../../app/context/request-view.ts';
import { requireThread } from '../../app/project/location.ts';
import { type ApiEnv, threadParamSchema, validateRequest } from '../request.ts';

/** The size, usage and changes of each request that the builtin runner sent. */
export const requestRoutes = new Hono<ApiEnv>()
  .get('/runs/:ref/requests', validateRequest('query', threadParamSchema), (c) => {
    const run = requireRun(c.var.app, c.var.location, c.req.valid('query').thread, c.req.param('ref'));
    return c.json({ requests: listRunRequests(c.var.app, run) });
  })
  .get('/threads/:id/requests', (c) => {
    const { id } = requireThread(c.var.app, c.var.location, c.req.param('id'));
    return c.json({ requests: listThreadRequests(c.var.app, id) });
  });
