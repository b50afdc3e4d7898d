import { Hono } from 'hono';
import * as v from 'valibot';
import {
  dismissRun,
  dismissUnappliedWork,
  loadInbox as inboxOf,
  listOtherProjectsWithApprovals,
} from '../../app/threads/inbox.ts';
import { submitApprovalDecision } from '../../app/threads/approvals.ts';
import { APPROVAL_ANSWERS } from '../../contracts/commands.ts';
import { requireRun } from '../../app/context/preview.ts';
import { type ApiEnv, validateRequest } from '../request.ts';

/** A decision must include the digest of the preview that the user was shown. */
const decisionSchema = v.object({
  decision: v.picklist(APPROVAL_ANSWERS),
  preview: v.string(),
  reason: v.optional(v.string()),
});

export const inboxRoutes = new Hono<ApiEnv>()
  .get('/', (c) => {
    const { app, location } = c.var;
    const otherProjects = listOtherProjectsWithApprovals(app, location.project.id);
    return c.json({ ...inboxOf(app, location), other_projects: otherProjects });
  })
  .post('/approvals/:id', validateRequest('json', decisionSchema), async (c) =>
    c.json(await submitApprovalDecision(c.var.app, c.req.param('id'), c.req.valid('json'))),
  )
  .delete('/unapplied/:thread', (c) => {
    dismissUnappliedWork(c.var.app, c.var.location, c.req.param('thread'));
    return c.json({});
  })
  .delete('/runs/:id', (c) => {
    dismissRun(c.var.app, requireRun(c.var.app, c.var.location, undefined, c.req.param('id')));
    return c.json({});
  });
