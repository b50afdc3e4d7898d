import { expect, test } from 'vitest';
import { countOccurrences } from '../../support/app.ts';
import { getButton, navigateToScreen, waitForRunEnd, sendMessage, setUpWorkbench } from '../../web/workbench.ts';
import { createAgentTestApp } from '../agents.ts';

const openWorkbench = setUpWorkbench();

test('a Codex thread in the workbench receives context, is approved there, and accepts a message from a terminal', async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'plan.md': 'PLAN-BODY\n' } });
  await testApp.cli(['pin', 'plan.md']);
  const { page } = await openWorkbench(testApp);
  await sendMessage(page, '/agent codex');
  await page.getByText(/Files are handed to Codex/).waitFor();

  testApp.model.reply(testApp.runs('echo made > made.txt'), { text: 'Made it.' });
  await sendMessage(page, 'Make a file');
  await getButton(page, 'Approve').click();
  await waitForRunEnd(page, 1);
  await page.getByText(/1 handed to codex/).waitFor();
  expect(testApp.repo.read('made.txt')).toBe('made\n');

  // The server has the thread loaded in Codex, so the server must execute this run.
  expect((await testApp.cli(['run', '--continue', 'And now?'])).code).toBe(0);
  await waitForRunEnd(page, 2);
  expect(countOccurrences(testApp.lastText(), 'PLAN-BODY')).toBe(1);
});

test("Codex's message to a builtin thread is approved in the Inbox, and arrives once", async () => {
  const testApp = await createAgentTestApp('codex');
  const isTargetRequest = ({ model }: { model: string }) => model === 'test-model';
  testApp.script.intercept = (request) => (isTargetRequest(request) ? { text: 'Shipped.' } : undefined);
  const { thread: target } = await testApp.send('Release checklist');
  const { page } = await openWorkbench(testApp);
  await sendMessage(page, '/agent codex');
  await page.getByText(/Files are handed to Codex/).waitFor();

  testApp.model.reply({ calls: [{ namespace: 'thread', name: 'send', input: { thread: target, text: 'ship it' } }] });
  await sendMessage(page, 'Tell the release thread');
  const approval = page.getByRole('region', { name: /^Approval/ });
  await approval.waitFor();
  await navigateToScreen(page, 'Inbox');
  await page.getByText('Approval Center').waitFor();
  await approval.getByText('ship it').waitFor();
  const getTargetRequests = () => testApp.model.requests.filter(isTargetRequest);
  expect(getTargetRequests()).toHaveLength(1);

  await getButton(page, 'Approve').click();
  await expect.poll(getTargetRequests).toHaveLength(2);
  expect(countOccurrences(getTargetRequests()[1]!.text, 'ship it')).toBe(1);
});
