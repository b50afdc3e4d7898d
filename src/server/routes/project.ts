import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { Hono } from 'hono';
import * as v from 'valibot';
import { loadSelectionInstructions } from '../../app/context/instructions.ts';
import { listAvailableModels, selectDefaultModel } from '../../app/project/models.ts';
import { listProjects, resolveProjectLocation } from '../../app/project/location.ts';
import { BUILTIN_RUNNER, listInstalledRunners } from '../../app/wiring/runners.ts';
import { trustEntries, listTrustEntries } from '../../app/project/trust.ts';
import { listAgents } from '../../config/agents.ts';
import { listPinSetNames } from '../../config/pin-sets.ts';
import { VERSION } from '../../util/installation.ts';
import { loadUserSettings } from '../../config/user.ts';
import { listPromptCommands } from '../../context/instructions/commands/discovery.ts';
import { listSkills } from '../../context/instructions/skills/discovery.ts';
import { type ApiEnv, validateRequest, threadParamSchema, loadRequestWorkspaceContext } from '../request.ts';

const instructionsQuerySchema = v.object({
  ...threadParamSchema.entries,
  agent: v.optional(v.string()),
  folder: v.optional(v.string()),
});

export const projectRoutes = new Hono<ApiEnv>()
  .get('/session', ({ var: { app, start }, json }) =>
    json({
      version: VERSION,
      project: start.project.id,
      projects: listProjects(app),
      config: app.home.config,
      event: app.events.getLastId(),
    }),
  )
  .post('/projects', validateRequest('json', v.object({ path: v.pipe(v.string(), v.trim(), v.nonEmpty()) })), (c) => {
    const rawPath = c.req.valid('json').path.replace(/^~(?=$|[/\\])/, homedir);
    return c.json(resolveProjectLocation(c.var.app, resolve(c.var.start.directory, rawPath)).project);
  })
  .get('/project/effective-instructions', validateRequest('query', instructionsQuerySchema), async (c) => {
    const { thread, ...options } = c.req.valid('query');
    return c.json(await loadSelectionInstructions(c.var.app, { location: c.var.location, thread }, options));
  })
  .get('/project/definitions', validateRequest('query', threadParamSchema), async (c) => {
    const { app, location } = c.var;
    return c.json({
      runners: [BUILTIN_RUNNER, ...listInstalledRunners(app.env, await loadUserSettings(app.env))],
      agents: await listAgents(location.project.root),
      sets: listPinSetNames(location.project.root),
      commands: await listPromptCommands(await loadRequestWorkspaceContext(c.var, c.req.valid('query').thread)),
      skills: await listSkills(await loadRequestWorkspaceContext(c.var, c.req.valid('query').thread)),
    });
  })
  .get('/project/trust', async (c) => c.json(await listTrustEntries(c.var.app, c.var.location)))
  .put('/project/trust', validateRequest('json', v.object({ digests: v.array(v.string()) })), async (c) => {
    await trustEntries(c.var.app, c.var.location, c.req.valid('json').digests);
    return c.json({});
  })
  .post('/routes/start', validateRequest('json', v.object({ name: v.string() })), async (c) => {
    const { startRoute } = await import('../../app/project/routes.ts');
    return c.json(await startRoute(c.var.app, c.req.valid('json').name));
  })
  .get('/models', async (c) => c.json(await listAvailableModels(c.var.app)))
  .put('/models/default', validateRequest('json', v.object({ model: v.string() })), async (c) => {
    await selectDefaultModel(c.var.app, c.req.valid('json').model);
    return c.json({});
  });
