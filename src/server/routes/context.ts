import { Hono } from 'hono';
import * as v from 'valibot';
import { abridgeWaybill } from '../../app/context/abridge.ts';
import { allowFileSecrets, listFileFindings, revokeFileSecrets } from '../../app/context/allow-secrets.ts';
import { formatCacheWarnings } from '../../app/format/waybill.ts';
import { getTrackedFileFlags } from '../../app/context/files.ts';
import { dropSelected } from '../../app/context/pins/drop.ts';
import { listPins, addPins, getSelectionLocations, removePins } from '../../app/context/pins/pins.ts';
import { getPayloadContent, previewDraft, type Preview } from '../../app/context/preview.ts';
import { loadRunConfig } from '../../app/threads/threads.ts';
import { trackFiles, untrackFiles } from '../../app/context/tracking.ts';
import type { PromptDraft } from '../../contracts/admission.ts';
import { TIERS } from '../../contracts/selection.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import { draftSchema } from '../draft-schema.ts';
import { type ApiEnv, validateRequest, threadParamSchema, loadRequestWorkspaceContext, sendBytes } from '../request.ts';

const selectorsSchema = v.object({ ...threadParamSchema.entries, selectors: v.array(v.string()) });
const flagSchema = v.optional(v.boolean());

/** Routes that preview and change the next draft's context. A preview is a POST because its body is the draft. */
export const contextRoutes = new Hono<ApiEnv>()
  .post('/', validateRequest('json', draftSchema), async (c) => {
    const { app, location, watcher } = c.var;
    const draft = c.req.valid('json');
    const composedAt = Date.now();
    const draftPreview = await buildDraftPreview(c.var, draft, c.req.raw.signal);
    const { setup, support } = draftPreview;
    const waybill = abridgeWaybill(draftPreview.waybill);
    await yieldToEventLoop();
    watcher.watchSelection(draft.thread ?? location.project.id, waybill, composedAt);
    await yieldToEventLoop();
    return c.json({
      waybill,
      support,
      setup: {
        agent: setup.agent?.id ?? null,
        runner: setup.runner,
        model: setup.model,
        mode: setup.mode,
        tier: setup.tier,
      },
      outlook: formatCacheWarnings(draftPreview, support),
      tracked: getTrackedFileFlags(await loadRequestWorkspaceContext(c.var, draft.thread), waybill),
      pins: listPins(app, { location, thread: draft.thread }),
    });
  })
  .post(
    '/content',
    validateRequest('json', v.object({ draft: draftSchema, item: v.optional(v.string()), patch: flagSchema })),
    async (c) => {
      const { draft, item, patch } = c.req.valid('json');
      return sendBytes(
        c,
        await getPayloadContent(await buildDraftPreview(c.var, draft, c.req.raw.signal), c.var.location, item, {
          patch,
        }),
      );
    },
  )
  .post(
    '/pin',
    validateRequest('json', v.object({ ...selectorsSchema.entries, view: v.optional(v.picklist(TIERS)) })),
    async (c) => {
      const { thread, selectors, view } = c.req.valid('json');
      return c.json(await addPins(c.var.app, { location: c.var.location, thread }, selectors, view));
    },
  )
  .post('/unpin', validateRequest('json', selectorsSchema), async (c) => {
    const { thread, selectors } = c.req.valid('json');
    await removePins(c.var.app, { location: c.var.location, thread }, selectors);
    return c.json(selectors);
  })
  .post('/drop', validateRequest('json', selectorsSchema), async (c) => {
    const { thread, selectors } = c.req.valid('json');
    return c.json(await dropSelected(c.var.app, { location: c.var.location, thread }, selectors));
  })
  .post(
    '/track',
    validateRequest(
      'json',
      v.object({ selectors: selectorsSchema.entries.selectors, auto_aggregate: flagSchema, force_full: flagSchema }),
    ),
    async (c) => {
      const { selectors, ...flags } = c.req.valid('json');
      return c.json(await trackFiles(c.var.app, c.var.location, selectors, flags));
    },
  )
  .post('/untrack', validateRequest('json', selectorsSchema), async (c) =>
    c.json(await untrackFiles(c.var.app, c.var.location, c.req.valid('json').selectors)),
  )
  .get(
    '/findings',
    validateRequest('query', v.object({ ...threadParamSchema.entries, path: v.string() })),
    async (c) => {
      const { app, location } = c.var;
      const { thread, path } = c.req.valid('query');
      return c.json(await listFileFindings(app, getSelectionLocations(app, { location, thread }).target, path));
    },
  )
  .post(
    '/allow',
    validateRequest(
      'json',
      v.object({ ...threadParamSchema.entries, path: v.string(), digests: v.optional(v.array(v.string())) }),
    ),
    async (c) => {
      const { app, location } = c.var;
      const { thread, path, digests } = c.req.valid('json');
      return c.json(
        await allowFileSecrets(app, getSelectionLocations(app, { location, thread }).target, path, digests),
      );
    },
  )
  .post('/revoke', validateRequest('json', v.object({ ...threadParamSchema.entries, path: v.string() })), async (c) => {
    const { app, location } = c.var;
    const { thread, path } = c.req.valid('json');
    return c.json(await revokeFileSecrets(app, getSelectionLocations(app, { location, thread }).target, path));
  });

/**
 * Previews `draft`. With no model configured, it probes for a running Ollama as submitting would, so that it names the
 * same model.
 */
async function buildDraftPreview(
  { app, location }: ApiEnv['Variables'],
  draft: PromptDraft,
  signal: AbortSignal,
): Promise<Preview> {
  return previewDraft(app, location, draft, {
    signal,
    probe: (await loadRunConfig(app, location, draft)).runner === null,
  });
}
