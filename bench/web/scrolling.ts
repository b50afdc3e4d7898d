import type { Page } from 'playwright-core';
import { submitPrompt } from '../../src/app/admission/submit.ts';
import { openApp } from '../../src/app/open-app.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import type { MessageContent } from '../../src/contracts/messages.ts';
import { ensureCorpus } from '../corpora.ts';
import { createHomeEnv } from '../fixtures.ts';
import { type WebBenchmarkContext, ensureLargeRepository, UNUSED_MODEL_URL, openPage, startServer } from './harness.ts';

const MESSAGE_COUNT = 10_000;
const REPLY = `The total is **rounded twice**, in \`taxOf\` and again here:

\`\`\`ts
${'const total = lines.reduce((sum, line) => sum + Math.round(line.cents * rate), 0);\n'.repeat(6)}\`\`\`

- Sum the lines first.
- Round once, at the end.`;

/** Scrolls each list from end to end, several screens per frame, and reports the browser's longest task. */
export async function benchmarkScrolling({ browser, printRow }: WebBenchmarkContext): Promise<void> {
  let server = await startServer(ensureLargeRepository(), createHomeEnv('web-tree', UNUSED_MODEL_URL));
  let page = await openPage(browser, server, '/web/files');
  await page.getByRole('button', { name: 'part-0', exact: true }).waitFor();
  // A search that every path matches puts all the files in one list.
  await page.getByRole('searchbox', { name: 'Find a file' }).fill('part');
  await page.getByText('file-0.ts').waitFor();
  printRow(
    'Longest task, scrolling 50,000 files',
    await measureScroll(page, 'Repository', 3000, 'list.scrollTop + list.clientHeight >= list.scrollHeight - 1'),
    '100 ms',
  );
  await page.close();
  await server.stop();

  const [cwd, env] = [ensureCorpus('small'), createHomeEnv('web-thread', UNUSED_MODEL_URL)];
  const thread = await createLongThread(cwd, env);
  server = await startServer(cwd, env);
  page = await openPage(browser, server, `/web/work/${thread}`);
  await page.locator('.hljs-keyword').first().waitFor();
  printRow(
    'Longest task, scrolling 10,000 messages',
    await measureScroll(page, 'Conversation', -3000, `list.textContent.includes('Question 1?')`),
    '100 ms',
  );
  await page.close();
  await server.stop();
}

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Wall and CPU time, in microseconds. */
  dur?: number;
  tdur?: number;
  args?: { name?: string };
}

async function measureScroll(page: Page, label: string, pixelsPerFrame: number, endCondition: string): Promise<string> {
  const browser = page.context().browser()!;
  await browser.startTracing(page, { categories: ['-*', 'toplevel'] });
  const frames = await page.evaluate<number>(`(async () => {
    const list = document.querySelector('[aria-label="${label}"]');
    let frames = 0;
    for (; !(${endCondition}); frames++) {
      list.scrollTop += ${pixelsPerFrame};
      await new Promise(requestAnimationFrame);
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return frames;
  })()`);
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const mainThreadIds = new Set(
    events.filter(({ args }) => args?.name === 'CrRendererMain').map(({ pid, tid }) => `${pid} ${tid}`),
  );
  const tasks = events.filter(({ pid, tid }) => mainThreadIds.has(`${pid} ${tid}`));
  if (tasks.length < frames)
    throw new Error(
      `The trace has ${tasks.length} renderer main-thread tasks; expected at least ${frames}, one per frame.`,
    );
  const formatLongestDuration = (field: 'dur' | 'tdur'): string =>
    (tasks.reduce((max, task) => Math.max(max, task[field] ?? 0), 0) / 1000).toFixed(0);
  return `${formatLongestDuration('dur')} ms (${formatLongestDuration('tdur')} ms of CPU) in ${frames} frames`;
}

/**
 * Creates a thread by copying one admitted run, with four messages per copy: a prompt, a tool call, its result and a
 * reply.
 */
async function createLongThread(cwd: string, env: Record<string, string>): Promise<string> {
  const app = openApp({ env });
  const { db, runs, messages } = app.store;
  const first = await submitPrompt(
    app,
    resolveProjectLocation(app, cwd),
    { prompt: 'Question 1?', pins: ['.'] },
    { detached: true },
  );
  const { id: _id, number: _number, status: _status, ...fields } = first;
  const [admission, waybill] = [runs.getAdmission(first), runs.getWaybill(first)];
  const origin = { protocol: 'openai-chat', model: 'm' };
  db.transaction(() => {
    for (let number = 1; number <= MESSAGE_COUNT / 4; number++) {
      const run =
        number === 1 ? first : runs.enqueue({ ...fields, prompt: `Question ${number}?` }, admission, waybill, null);
      const contents: MessageContent[] = [
        { role: 'user', text: run.prompt },
        { role: 'assistant', origin, parts: [{ type: 'call', id: 'c', name: 'read', input: '{"path":"tax.ts"}' }] },
        { role: 'tool', call: 'c', name: 'read', text: REPLY.repeat(4), failed: false },
        { role: 'assistant', origin, parts: [{ type: 'text', text: `${REPLY} (${number})` }] },
      ];
      for (const content of contents) messages.append(first.thread, run.id, content);
      runs.update(run.id, () => ({ status: 'completed', started_at: run.created_at, ended_at: run.created_at }));
    }
  });
  await app.close();
  return first.thread;
}
