import { Hono } from 'hono';
import * as v from 'valibot';
import { commitFiles, loadUncommittedDiff, previewCommit } from '../../app/git/commit.ts';
import { type ApiEnv, threadParamSchema, validateRequest } from '../request.ts';

const commitSchema = v.strictObject({ ...threadParamSchema.entries, paths: v.array(v.string()), message: v.string() });

export const gitRoutes = new Hono<ApiEnv>()
  .get('/commit', validateRequest('query', threadParamSchema), async (c) =>
    c.json(await previewCommit(c.var.app, c.var.location, c.req.valid('query').thread)),
  )
  .post('/commit', validateRequest('json', commitSchema), async (c) =>
    c.json(await commitFiles(c.var.app, c.var.location, c.req.valid('json'))),
  )
  .get('/diff', validateRequest('query', v.object({ ...threadParamSchema.entries, path: v.string() })), async (c) =>
    c.json(await loadUncommittedDiff(c.var.app, c.var.location, c.req.valid('query'))),
  );
