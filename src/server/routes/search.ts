import { Hono } from 'hono';
import * as v from 'valibot';
import { suggestWhileTyping } from '../../app/search/suggest.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { type ApiEnv, loadRequestWorkspaceContext, threadParamSchema, validateRequest } from '../request.ts';

const suggestSchema = v.object({
  ...threadParamSchema.entries,
  query: v.string(),
  limit: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(LIMITS.suggestedFiles)), 10),
});

export const searchRoutes = new Hono<ApiEnv>().post('/suggest', validateRequest('json', suggestSchema), async (c) => {
  const { thread, query, limit } = c.req.valid('json');
  return c.json(
    await suggestWhileTyping(c.var.app, await loadRequestWorkspaceContext(c.var, thread), query, { limit }),
  );
});
