import { Hono } from 'hono';
import * as v from 'valibot';
import { listCommands, readCommandOutput, stopProjectCommand } from '../../app/threads/commands.ts';
import { type ApiEnv, validateRequest } from '../request.ts';

export const commandRoutes = new Hono<ApiEnv>()
  .get('/', validateRequest('query', v.object({ thread: v.optional(v.string()) })), (c) =>
    c.json({ commands: listCommands(c.var.app, c.var.location, c.req.valid('query').thread) }),
  )
  .get('/:id', (c) => c.json(readCommandOutput(c.var.app, c.var.location, c.req.param('id'))))
  .post('/:id/stop', async (c) => c.json(await stopProjectCommand(c.var.app, c.var.location, c.req.param('id'))));
