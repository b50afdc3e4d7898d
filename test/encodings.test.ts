import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { expect, it } from 'vitest';
import { createTestApp, countOccurrences } from './support/app.ts';

const formatTrackedFiles = (paths: string[]) => `tracked_files = ${JSON.stringify(paths)}\n`;

it('sends text in every charset once, and reports why the other files are omitted', async () => {
  const textByCharset = {
    'utf-8-sig': '\ufeffMZ with a mark',
    'utf-16le': '\ufeffΚαλημέρα',
    'utf-16be': 'без метки порядка',
    'utf-32le': '\ufeff在庫 🙂',
    'windows-1251': 'Считаем общую стоимость заказа',
    'koi8-r': 'Привет, мир! Это тестовый файл.',
  };
  const files = {
    ...Object.fromEntries(
      Object.entries(textByCharset).map(([charset, text]) => [
        `${charset}.txt`,
        iconv.encode(text, charset.replace('-sig', '')),
      ]),
    ),
    'log.txt': gzipSync('packed'),
    'cut.txt': Buffer.from('fffe6f006b', 'hex'),
    'controls.txt': '\x01\x02\x03'.repeat(20),
  };
  const testApp = await createTestApp({
    files: { ...files, '.waybill/project.toml': formatTrackedFiles(Object.keys(files)) },
  });
  const { waybill } = await testApp.send('Read these.');

  const { text } = testApp.model.requests[0]!;
  for (const body of Object.values(textByCharset)) expect(countOccurrences(text, body.replace('\ufeff', ''))).toBe(1);
  expect(text).not.toMatch(/[\ufeff\ufffd]/);
  expect(
    Object.fromEntries(waybill!.items.map(({ id, encoding }) => [id, encoding?.charset ?? encoding?.failure])),
  ).toEqual({
    ...Object.fromEntries(Object.keys(textByCharset).map((charset) => [`${charset}.txt`, charset])),
    'log.txt': 'binary_signature',
    'cut.txt': 'malformed_bom',
    'controls.txt': 'control_heavy',
  });
});

it('sends an ambiguous file once the line from its remedy is added', async () => {
  const settings = formatTrackedFiles(['old/a b.txt']);
  const testApp = await createTestApp({
    files: { 'old/a b.txt': iconv.encode('表示', 'sjis'), '.waybill/project.toml': settings },
  });
  const { omission } = (await testApp.send('One.')).waybill!.items[0]!;
  expect(omission).toMatchObject({ code: 'ambiguous_encoding' });

  testApp.repo.write({ '.waybill/project.toml': `${settings}[encodings]\n${/".*"/.exec(omission!.remedy)![0]}\n` });
  const { waybill } = await testApp.send('Two.');
  expect(testApp.model.requests.map(({ text }) => countOccurrences(text, '表示'))).toEqual([0, 1]);
  expect(waybill!.items[0]!.encoding).toMatchObject({ charset: 'shift_jis', confidence: 'declared' });
});

it('changes one byte of a windows-1252 file, and tells the model which character cannot be encoded', async () => {
  const testApp = await createTestApp({ files: { 'a.ini': iconv.encode('Größe\nmax=5\n', 'cp1252') } });
  const createEditReply = (old: string, text: string) => ({
    calls: [{ name: 'edit', input: { path: 'a.ini', old, new: text } }],
  });
  testApp.model.reply(
    { calls: [{ name: 'read', input: { path: 'a.ini' } }] },
    createEditReply('5', '≤ 6'),
    createEditReply('5', '6'),
  );
  await testApp.send('Raise the limit.', { settings: { mode: 'edit' } });

  expect(testApp.model.requests.at(-1)!.text).toMatch(/Größe[^]*windows-1252, cannot hold "≤"/);
  expect(testApp.repo.bytes('a.ini')).toEqual(iconv.encode('Größe\nmax=6\n', 'cp1252'));
});
