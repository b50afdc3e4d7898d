import { readFile } from 'node:fs/promises';
import { serveStatic } from '@hono/node-server/serve-static';
import { type Context, Hono } from 'hono';
import { explainStoreError } from '../app/recovery.ts';
import { getDistPath } from '../util/installation.ts';
import { type ErrorKind, convertErrorToProblem, WaybillError } from '../contracts/errors.ts';
import { AccessControl } from './access-control.ts';
import { api } from './api.ts';
import { redeemSignInLink } from './sign-in-links.ts';
import { type ApiEnv, provideServerContext, type ServerContext } from './request.ts';

const HTTP_STATUS_BY_ERROR_KIND = { usage: 400, failed: 409, refused: 422 } as const satisfies Record<
  ErrorKind,
  number
>;

/** Creates the HTTP application for `port`: sign-in, pages, static assets and the API. */
export function createHttpApp(serverContext: ServerContext, port: number): Hono<ApiEnv> {
  const { app, start } = serverContext;
  const access = new AccessControl(port);
  return new Hono<ApiEnv>()
    .use(access.checkOrigin)
    .get('/alive', (c) => c.text(app.queue.holder))
    .get('/', (c) => c.redirect('/web/work'))
    .get('/sign-in', (c) => {
      const token = c.req.method === 'GET' ? c.req.query('token') : undefined;
      const project = token ? redeemSignInLink(app.home.root, port, token, app.now()) : null;
      if (!project && !access.isSignedIn(c)) return sendPage(c, 'signed-out.html', 401);
      const key = project && access.signIn(c);
      const query = project && project !== start.project.id ? `?project=${project}` : '';
      return c.redirect(`/web/work${query}${key ? `#key=${key}` : ''}`);
    })
    .get('/web/*', (c) => (access.isSignedIn(c) ? sendPage(c, 'index.html', 200) : sendPage(c, 'signed-out.html', 401)))
    .get(
      '/:directory{assets|static}/*',
      cacheHashedAssets,
      serveStatic({ root: getDistPath('web'), precompressed: true }),
    )
    .use('/api/*', access.requireSession, provideServerContext(serverContext))
    .route('/api', api)
    .notFound((c) =>
      c.json({ error: { code: 'not_found', message: `No route matches ${c.req.method} ${c.req.path}.` } }, 404),
    )
    .onError((thrown, c) => {
      const error = explainStoreError(thrown, app.home) ?? thrown;
      return c.json(
        { error: convertErrorToProblem(error) },
        error instanceof WaybillError ? HTTP_STATUS_BY_ERROR_KIND[error.kind] : 500,
      );
    });
}

async function sendPage(c: Context, name: string, status: 200 | 401): Promise<Response> {
  return c.html(await readFile(getDistPath('web', name), 'utf8'), status);
}

/** Marks files under /assets as immutable, since their names contain a content hash. */
async function cacheHashedAssets(c: Context, next: () => Promise<void>): Promise<void> {
  await next();
  if (c.res.ok && c.req.param('directory') === 'assets')
    c.header('Cache-Control', 'private, max-age=31536000, immutable');
}
