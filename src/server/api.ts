import { Hono } from 'hono';
import type { ApiEnv } from './request.ts';
import { automationRoutes } from './routes/automations.ts';
import { commandRoutes } from './routes/commands.ts';
import { contextRoutes } from './routes/context.ts';
import { eventRoutes } from './routes/events.ts';
import { fileRoutes } from './routes/files.ts';
import { gitRoutes } from './routes/git.ts';
import { inboxRoutes } from './routes/inbox.ts';
import { projectRoutes } from './routes/project.ts';
import { relayRoutes } from './routes/relay.ts';
import { requestRoutes } from './routes/requests.ts';
import { runRoutes } from './routes/runs.ts';
import { searchRoutes } from './routes/search.ts';
import { threadRoutes } from './routes/threads.ts';

/**
 * All routes under /api. The workbench's client is typed from this chain, so these exports have no type annotations.
 */
export const api = new Hono<ApiEnv>()
  .route('/', eventRoutes)
  .route('/', projectRoutes)
  .route('/', requestRoutes)
  .route('/threads', threadRoutes)
  .route('/runs', runRoutes)
  .route('/context', contextRoutes)
  .route('/files', fileRoutes)
  .route('/search', searchRoutes)
  .route('/git', gitRoutes)
  .route('/inbox', inboxRoutes)
  .route('/commands', commandRoutes)
  .route('/automations', automationRoutes)
  .route('/relay', relayRoutes);

export type Api = typeof api;
