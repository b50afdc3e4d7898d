import { onTestFinished } from 'vitest';
import { createSignInLink } from '../../src/server/sign-in-links.ts';
import { serveWorkbench } from '../../src/server/server.ts';
import type { TestApp } from '../support/app.ts';

export async function signIn(link: string) {
  const { headers } = await fetch(link, { redirect: 'manual' });
  return { cookie: headers.get('set-cookie')!.split(';')[0]!, location: headers.get('location') };
}

/** Starts the server in this process and signs in. */
export async function startInProcessServer(testApp: TestApp) {
  const { port, close } = await serveWorkbench(testApp.app, testApp.location, 0);
  onTestFinished(close);
  const origin = `http://127.0.0.1:${port}`;
  const { cookie } = await signIn(
    createSignInLink(testApp.home, port, testApp.location.project.id, testApp.app.store.now()),
  );

  async function call(path: string, body?: unknown) {
    const init =
      body === undefined ? {} : { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) };
    const response = await fetch(`${origin}/api${path}`, {
      ...init,
      headers: { cookie, 'content-type': 'application/json' },
    });
    return { status: response.status, json: await response.json() };
  }

  /** Yields each event stream frame as an object of its fields. Leaving the loop closes the connection. */
  async function* frames(query: string, headers: Record<string, string> = {}) {
    const { body } = await fetch(`${origin}/api/events${query}`, { headers: { cookie, ...headers } });
    let rest = '';
    for await (const text of body!.pipeThrough(new TextDecoderStream())) {
      const parts = (rest + text).split('\n\n');
      rest = parts.pop()!;
      for (const part of parts) yield Object.fromEntries(part.split('\n').map((line) => line.split(/: (.*)/s, 2)));
    }
  }
  return { port, origin, cookie, call, frames };
}
