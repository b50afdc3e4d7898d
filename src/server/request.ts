import type { Context, MiddlewareHandler } from 'hono';
import * as v from 'valibot';
import type { App } from '../app/app.ts';
import { getSelectionLocations } from '../app/context/pins/pins.ts';
import { type ProjectLocation, getProjectLocation, loadWorkspaceContext } from '../app/project/location.ts';
import { createUsageError, createRefusalError } from '../contracts/errors.ts';
import { formatBytes } from '../contracts/text/format.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { SelectionWatcher } from './selection-watcher.ts';

/** The dependencies shared by one server's route handlers. */
export interface ServerContext {
  app: App;
  /** The location in which `waybill ui` was started. */
  start: ProjectLocation;
  watcher: SelectionWatcher;
  closing: AbortSignal;
}

/**
 * The variables that a route handler reads from `c.var`. `location` is the root of the project that the request names.
 */
export interface ApiEnv {
  Variables: ServerContext & { location: ProjectLocation };
}

export function provideServerContext(serverContext: ServerContext): MiddlewareHandler<ApiEnv> {
  const { app, start, watcher, closing } = serverContext;
  return (c, next) => {
    const project = c.req.query('project') ?? start.project.id;
    c.set('app', app);
    c.set('start', start);
    c.set('watcher', watcher);
    c.set('closing', closing);
    c.set(
      'location',
      project === start.project.id ? { ...start, directory: start.workspace.root } : getProjectLocation(app, project),
    );
    return next();
  };
}

type ValidationMiddleware<Part extends string, Schema extends v.GenericSchema> = MiddlewareHandler<
  ApiEnv,
  string,
  { in: Record<Part, v.InferInput<Schema>>; out: Record<Part, v.InferOutput<Schema>> }
>;

/**
 * Returns middleware that validates a request's JSON body or query. The handler reads the result with `c.req.valid`.
 */
export function validateRequest<Part extends 'json' | 'query', Schema extends v.GenericSchema>(
  part: Part,
  schema: Schema,
): ValidationMiddleware<Part, Schema> {
  return async (c, next) => {
    const result = v.safeParse(schema, part === 'json' ? await readJsonBody(c.req.raw) : c.req.query(), {
      abortEarly: true,
    });
    if (!result.success) {
      const [issue] = result.issues;
      throw createUsageError(
        'bad_request',
        `In this request, ${v.getDotPath(issue) ?? 'the body'} ${describeIssue(issue)}.`,
      );
    }
    c.req.addValidatedData(part, result.output as object);
    return next();
  };
}

/**
 * Describes a validation issue without its input. The issue's own message would repeat the value, which may be a whole
 * file.
 */
function describeIssue({ expected, input }: v.BaseIssue<unknown>): string {
  if (expected === 'never') return 'is not a known key';
  return expected && input !== undefined ? `must be ${expected}` : 'is missing or invalid';
}

/**
 * Reads and parses a JSON body of at most `LIMITS.requestBytes`. Hono's validator skips a body of another content type,
 * and its size limit fails on a body without Content-Length.
 */
async function readJsonBody({ body }: Request): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    if ((byteCount += chunk.length) > LIMITS.requestBytes) {
      const message = `The request is over the limit of ${formatBytes(LIMITS.requestBytes)}.`;
      throw createRefusalError('too_large', message, 'Attach fewer or smaller files.');
    }
    chunks.push(chunk);
  }
  try {
    return byteCount === 0 ? {} : JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw createUsageError('bad_request', 'The body of this request is not JSON.');
  }
}

/** A non-negative integer query parameter. */
export const integerParamSchema: v.GenericSchema<string, number> = v.pipe(
  v.string(),
  v.regex(/^\d{1,15}$/),
  v.transform(Number),
);

/** Responds with `bytes` as application/octet-stream, which a browser never renders. */
export function sendBytes(c: Context, bytes: Uint8Array): Response {
  return c.body(new Uint8Array(bytes), 200, { 'Content-Type': 'application/octet-stream' });
}

/** The optional `thread` parameter. Without it, a request applies to the whole project. */
export const threadParamSchema = v.object({ thread: v.optional(v.string()) });

/** Loads the workspace context of `thread`, or of the project if `thread` is omitted. */
export function loadRequestWorkspaceContext(
  { app, location }: ApiEnv['Variables'],
  thread?: string,
): Promise<WorkspaceContext> {
  return loadWorkspaceContext(app, getSelectionLocations(app, { location, thread }).target);
}
