import { expect, test } from 'vitest';
import { injectFiles } from '../../src/app/threads/history.ts';
import { runExtraction } from '../../src/context/documents/extract.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { createTestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { createDocx, createPdf } from '../support/documents.ts';
import { sendAndInspect } from './support.ts';

const createParagraph = (text: string): string => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
const REPORT = createPdf(['Revenue rose', '', 'Costs fell']);

test('the text of a mentioned PDF and an uploaded Word document is sent, marked as extracted', async () => {
  const testApp = await createTestApp({ files: { 'docs/report.pdf': REPORT, 'docs/other.pdf': createPdf(['OTHER']) } });
  const cells = ['Größe', 'R&amp;D'].map((text) => `<w:tc>${createParagraph(text)}</w:tc>`).join('');
  const bytes = createDocx(`${createParagraph('Plan')}<w:tbl><w:tr>${cells}</w:tr></w:tbl>`);
  const draft = { pins: ['docs'], attachments: [{ name: 'plan.docx', bytes }] };
  const { request, item, outcomes } = await sendAndInspect(testApp, draft, 'Read @docs/report.pdf');
  expect(request.text).toContain(
    'view="extracted">\n[page 1]\nRevenue rose\n[page 2: no text]\n[page 3]\nCosts fell\n',
  );
  expect(request.text).toContain('plan.docx" view="extracted">\nPlan\n| Größe | R&D |\n');
  expect(item('docs/report.pdf')).toMatchObject({
    status: 'partial',
    source_digest: computeDigest(REPORT),
    source_bytes: REPORT.length,
    remark: expect.stringContaining('1 page with no text'),
  });
  expect(outcomes['docs/other.pdf']).toBe('binary');
});

test('a document can be injected, or pinned by its lines', async () => {
  const testApp = await createTestApp({ files: { 'a.pdf': REPORT, 'b.pdf': REPORT } });
  const { thread } = await sendAndInspect(testApp, { pins: ['a.pdf:5'] });
  await injectFiles(testApp.app, testApp.location, thread, ['b.pdf']);
  const { bodies, outcomes } = await sendAndInspect(testApp, { thread });
  expect(outcomes).toMatchObject({ 'a.pdf': 'range', 'b.pdf': 'extracted' });
  expect(JSON.stringify(bodies).match(/Revenue rose|Costs fell/g)).toEqual([
    'Costs fell',
    'Revenue rose',
    'Costs fell',
  ]);
});

test.for([
  ['scan.pdf', createPdf(['', '']), 'unsupported', 'probably scanned'],
  ['locked.pdf', createPdf(['Hidden'], { isEncrypted: true }), 'unsupported', 'is encrypted'],
  ['locked.docx', Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'unsupported', 'is encrypted'],
  ['cut.docx', createDocx(createParagraph('Lost')).subarray(0, 80), 'unreadable', 'is damaged'],
  ['key.pdf', createPdf([`token ${createGithubToken()}`]), 'secret', 'credential'],
] as const)('%s is omitted with its reason', async ([name, bytes, code, cause]) => {
  const { waybill } = await (await createTestApp()).preview({ attachments: [{ name, bytes }] });
  expect(waybill.items).toMatchObject([{ omission: { code, message: expect.stringContaining(cause) } }]);
});

test('a credential in a document can be allowed', async () => {
  const testApp = await createTestApp({ files: { 'key.pdf': createPdf([`token ${createGithubToken()}`]) } });
  expect((await testApp.cli(['allow', 'key.pdf'])).code).toBe(0);
  expect((await testApp.preview({ pins: ['key.pdf'] })).waybill.items).toMatchObject([
    { view: 'extracted', omission: null },
  ]);
});

test('an extraction ends at its memory limit and at its timeout', async () => {
  const bytes = createPdf(['End'], { paddingBytes: 100 * 2 ** 20 });
  const request = { format: 'pdf', bytes, timeoutMs: 60_000, maxMemoryBytes: 2 ** 33 } as const;
  expect(await runExtraction({ ...request, maxMemoryBytes: 160 * 2 ** 20 })).toEqual({ failure: 'memory_limit' });
  expect(await runExtraction({ ...request, timeoutMs: 1 })).toEqual({ failure: 'timeout' });
});
