import { Hono } from 'hono';
import * as v from 'valibot';
import { getAutomationReport, listAutomationSummaries } from '../../app/automation/reports.ts';
import { dismissAutomation } from '../../app/threads/inbox.ts';
import type { AutomationRun } from '../../contracts/automation.ts';
import { convertErrorToProblem } from '../../contracts/errors.ts';
import { escapeControlCharacters } from '../../contracts/text/escape.ts';
import { type ApiEnv, validateRequest } from '../request.ts';

const MAX_LISTED_RUNS = 50;

const importAutomations = () => import('../../app/automation/runs.ts');
const importSchedules = () => import('../../app/automation/schedules.ts');

const kindQuerySchema = v.object({ kind: v.optional(v.picklist(['workflow', 'evaluation', 'agent'])) });
const startWorkflowSchema = v.object({ name: v.string(), inputs: v.record(v.string(), v.string()) });
const startEvaluationSchema = v.object({ name: v.string(), waybillOnly: v.optional(v.boolean()) });
/** To enable a schedule, send the `digest` that the user was shown; to disable it, send null. */
const toggleScheduleSchema = v.object({ name: v.string(), digest: v.nullable(v.string()) });

export const automationRoutes = new Hono<ApiEnv>()
  .get('/definitions', async (c) => {
    const { app, location, watcher } = c.var;
    const [catalog, { createAutomationHost }] = await Promise.all([
      import('../../automation/catalog.ts'),
      import('../../app/automation/host.ts'),
    ]);
    watcher.watchDefinitions(location.workspace);
    return c.json({
      workflows: await catalog.listWorkflows(location.project.root),
      schedules: await catalog.listSchedules(createAutomationHost(app, location)),
      evaluations: await catalog.listEvaluations(location.project.root),
    });
  })
  .get('/runs', validateRequest('query', kindQuerySchema), (c) => {
    const { app, location } = c.var;
    return c.json(listAutomationSummaries(app, location.project.id, MAX_LISTED_RUNS, c.req.valid('query').kind));
  })
  .get('/runs/:id', async (c) => {
    const { app, location } = c.var;
    return c.json(
      getAutomationReport(app, (await importAutomations()).requireAutomationRun(app, location, c.req.param('id'))),
    );
  })
  .post('/workflows', validateRequest('json', startWorkflowSchema), async (c) => {
    const { name, inputs } = c.req.valid('json');
    return c.json(
      await startInBackground(
        c.var,
        await (await importAutomations()).startWorkflow(c.var.app, c.var.location, name, inputs),
      ),
    );
  })
  .post('/evaluations', validateRequest('json', startEvaluationSchema), async (c) => {
    const { name, ...options } = c.req.valid('json');
    return c.json(
      await startInBackground(
        c.var,
        await (await importAutomations()).startEvaluation(c.var.app, c.var.location, name, options),
      ),
    );
  })
  .post('/runs/:id/resume', async (c) =>
    c.json(
      await startInBackground(
        c.var,
        (await importAutomations()).resumeAutomationRun(c.var.app, c.var.location, c.req.param('id')),
      ),
    ),
  )
  .post('/runs/:id/cancel', async (c) => {
    await (await importAutomations()).cancelAutomationRun(c.var.app, c.var.location, c.req.param('id'));
    return c.json({});
  })
  .put('/schedules', validateRequest('json', toggleScheduleSchema), async (c) => {
    const { name, digest } = c.req.valid('json');
    const { enableSchedule, disableSchedule } = await importSchedules();
    const { app, location } = c.var;
    await (digest === null ? disableSchedule(app, location, name) : enableSchedule(app, location, name, digest));
    return c.json({});
  })
  .post('/dismiss', validateRequest('json', v.object({ id: v.string(), kind: v.string() })), (c) => {
    dismissAutomation(c.var.app, c.var.location, c.req.valid('json'));
    return c.json({});
  });

/** Logs an error from a background automation run. The run stays open, and the next scheduler tick resumes it. */
export function logAutomationError(error: unknown): void {
  console.error(`waybill: an automation stopped: ${escapeControlCharacters(convertErrorToProblem(error).message)}`);
}

async function startInBackground({ app }: ApiEnv['Variables'], run: AutomationRun): Promise<{ id: string }> {
  (await importAutomations()).runAutomation(app, run).catch(logAutomationError);
  return { id: run.id };
}
