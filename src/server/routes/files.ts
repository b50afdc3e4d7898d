import { Hono } from 'hono';
import * as v from 'valibot';
import { listFileSymbols, countPathTokens } from '../../app/context/files.ts';
import { declareFileCharset } from '../../app/context/charsets.ts';
import { COMMON_CHARSETS } from '../../contracts/text/charsets.ts';
import { createRefusalError } from '../../contracts/errors.ts';
import { readSourceText } from '../../context/derive/source.ts';
import { listFiles } from '../../workspace/fs/list-files.ts';
import { type ApiEnv, validateRequest, threadParamSchema, loadRequestWorkspaceContext, sendBytes } from '../request.ts';

const MAX_COUNTED_PATHS = 200;

const pathSchema = v.object({ ...threadParamSchema.entries, path: v.string() });
const pathsSchema = v.object({
  ...threadParamSchema.entries,
  paths: v.pipe(v.array(v.string()), v.maxLength(MAX_COUNTED_PATHS)),
});

/** Routes that list and read the workspace's files. */
export const fileRoutes = new Hono<ApiEnv>()
  .get('/', validateRequest('query', threadParamSchema), async (c) =>
    c.json(await listFiles((await loadRequestWorkspaceContext(c.var, c.req.valid('query').thread)).workspace.root)),
  )
  .post('/watch', validateRequest('json', threadParamSchema), async (c) => {
    const { workspace } = await loadRequestWorkspaceContext(c.var, c.req.valid('json').thread);
    c.var.watcher.watchDefinitions(workspace);
    for (const root of new Set([workspace.origin, workspace.root])) c.var.watcher.watchWorkspace(root);
    return c.json({});
  })
  .get('/tracked', async (c) => c.json((await loadRequestWorkspaceContext(c.var)).settings.tracked_files))
  .put(
    '/charset',
    validateRequest('json', v.object({ path: v.string(), charset: v.picklist(COMMON_CHARSETS) })),
    async (c) => {
      const { path, charset } = c.req.valid('json');
      await declareFileCharset(c.var.app, c.var.location, path, charset);
      return c.json({});
    },
  )
  .post('/weights', validateRequest('json', pathsSchema), async (c) => {
    const { thread, paths } = c.req.valid('json');
    return c.json(await countPathTokens(await loadRequestWorkspaceContext(c.var, thread), paths, c.req.raw.signal));
  })
  .get('/symbols', validateRequest('query', pathSchema), async (c) => {
    const { thread, path } = c.req.valid('query');
    return c.json(await listFileSymbols(await loadRequestWorkspaceContext(c.var, thread), path));
  })
  .get('/text', validateRequest('query', pathSchema), async (c) => {
    const { thread, path } = c.req.valid('query');
    const file = await readSourceText(await loadRequestWorkspaceContext(c.var, thread), path);
    if (!file.ok) throw createRefusalError(file.omission.code, file.omission.message, file.omission.remedy);
    return sendBytes(c, Buffer.from(file.text));
  });
