import { linkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { expect, test } from 'vitest';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { createResource, startEditor } from './support.ts';

const FILES = {
  'src/a b.txt': 'line one\r\nline two\r\nline three\r\n',
  'docs/guide.md': 'guide body\n',
  'customers/rows.csv': 'id,name\n1,Private Person\n',
  '.waybill/project.toml': '[context]\nnever_send = ["customers/**"]\n',
};

async function startSession() {
  const testApp = await createTestApp({ files: FILES });
  const editor = await startEditor(testApp);
  const sessionId = await editor.createSession();
  const toUri = (path: string) => pathToFileURL(join(testApp.repo.root, path)).href;
  async function sendBlocks(...blocks: ContentBlock[]) {
    await editor.prompt(sessionId, 'Explain', ...blocks);
    const { runs } = testApp.app.store;
    const items = runs.getWaybill(runs.list(sessionId, 1)[0]!).items.filter(({ kind }) => kind !== 'map');
    return { items, text: testApp.model.requests.at(-1)!.text };
  }
  return { testApp, editor, sessionId, toUri, sendBlocks };
}

test('a saved selection is a range, and a saved file is one item with its pin', async () => {
  const { editor, sessionId, toUri, sendBlocks } = await startSession();
  await editor.prompt(sessionId, '/add docs/guide.md');
  const { items, text } = await sendBlocks(
    createResource(`${toUri('src/a b.txt')}#L2:2`, 'line two'),
    createResource(toUri('docs/guide.md'), 'guide body\n'),
  );
  expect(items).toMatchObject([{ id: 'docs/guide.md' }, { id: 'src/a b.txt', view: 'range', lines: [[2, 2]] }]);
  expect(['guide body', 'line two', 'line one'].map((body) => countOccurrences(text, body))).toEqual([1, 1, 0]);
});

test("unsaved and untitled buffers are sent with the editor's text, and not the saved text", async () => {
  const { toUri, sendBlocks } = await startSession();
  const { items, text } = await sendBlocks(
    createResource(toUri('docs/guide.md'), 'edited guide\n'),
    createResource(`${toUri('src/a b.txt')}#L3:3`, 'three'),
    createResource('zed:///agent/untitled-buffer#L1:1', 'scratch text'),
  );
  expect(items.map(({ id }) => id.split('/').at(-1)).toSorted()).toEqual([
    'lines-1-1-untitled-buffer',
    'lines-3-3-a b.txt',
    'unsaved-guide.md',
  ]);
  for (const expected of ['edited guide', 'scratch text', '[docs/guide.md, attached as unsaved-guide.md]'])
    expect(text).toContain(expected);
  expect(text).not.toContain('guide body');
});

test('links select files and directories, a missing one is reported, and a web link stays text', async () => {
  const { editor, toUri, sendBlocks } = await startSession();
  const uris = [toUri('docs/'), toUri('src/a b.txt'), toUri('Missingfile'), 'https://docs.invalid/page'];
  const { items, text } = await sendBlocks(
    ...uris.map((uri) => ({ type: 'resource_link', name: 'link', uri }) as const),
  );
  expect(Object.fromEntries(items.map(({ id, status }) => [id, status]))).toEqual({
    'docs/guide.md': 'included',
    'src/a b.txt': 'included',
    Missingfile: 'omitted',
  });
  expect(text).toContain('https://docs.invalid/page');
  expect(editor.getText()).toContain('Missingfile');
});

test('a pasted image is sent as an image', async () => {
  const { testApp, sendBlocks } = await startSession();
  const data = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
  await sendBlocks({ type: 'image', mimeType: 'image/png', data });
  expect(testApp.model.requests[0]!.images).toBe(1);
});

test('withheld files are omitted with a reason, and are masked in a diff', async () => {
  const { testApp, editor, toUri, sendBlocks } = await startSession();
  linkSync(join(testApp.repo.root, 'customers/rows.csv'), join(testApp.repo.root, 'copy.csv'));
  const diff = 'diff --git a/customers/rows.csv b/customers/rows.csv\n@@ -1 +1 @@\n-2,Private Predecessor\n';
  const { items, text } = await sendBlocks(
    createResource(toUri('customers/never-saved.csv'), 'Private draft'),
    createResource(`${toUri('copy.csv')}#L2:2`, 'Private'),
    createResource('zed:///agent/git-diff?base=main', diff),
  );
  expect(items.map(({ id, omission }) => omission?.code ?? id.split('/').at(-1)).toSorted()).toEqual([
    'masked-git-diff',
    'never_send',
    'never_send',
  ]);
  expect(text).not.toContain('Private');
  expect(editor.getText()).toContain('customers/never-saved.csv matches "customers/**" in never_send');
});
