import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { LIMITS } from '../../../contracts/limits.ts';
import { decodeFileBytes, detectImageType } from './decode.ts';
import { decodeUtf8 } from '../../../util/utf8.ts';

const decodeHex = (digits: string) => Buffer.from(digits.replaceAll(' ', ''), 'hex');
const encodeLatin1 = (text: string) => Buffer.from(text, 'latin1');
const embedInSourceCode = (comment: string) =>
  `int total = 0;\n// ${comment}\n${'total += items[i].price;\n'.repeat(80)}`;

async function decodeSample(bytes: Uint8Array, declared?: string) {
  const result = await decodeFileBytes(bytes, { declared, path: 'old/a b.txt' });
  return result.ok ? { text: decodeUtf8(result.utf8), ...result.encoding } : { ...result.omission, ...result.encoding };
}

describe('UTF-8', () => {
  it('returns a view of the input bytes, with or without a BOM', async () => {
    const bytes = Buffer.from('\ufeffGröße\n');
    const [withBom, withoutBom] = [await decodeFileBytes(bytes), await decodeFileBytes(bytes.subarray(3))];
    expect(withBom.encoding).toEqual({
      charset: 'utf-8-sig',
      confidence: 'exact',
      bom: true,
      truncated: false,
      replacements: 0,
    });
    expect(withoutBom.encoding).toMatchObject({ charset: 'utf-8', confidence: 'exact', bom: false });
    for (const result of [withBom, withoutBom]) {
      expect(result.ok && [result.utf8.buffer === bytes.buffer, result.utf8.byteOffset]).toEqual([
        true,
        bytes.byteOffset + 3,
      ]);
    }
  });

  it.each([
    '',
    'MZ is the code for Mozambique\n',
    'BZh9 starts a bzip2 file\n',
    'GIF89a added animation\n',
    'RIFF, ID3 and wOFF\n',
    'a real \ufffd stays\n',
    '\x1b[31mFAIL\x1b[0m\r\x1b[2K\x07\n'.repeat(50),
    'page one\n\f\npage two\n\x1a',
  ])('decodes %j as text', async (text) => {
    expect(await decodeSample(Buffer.from(text))).toMatchObject({ text, charset: 'utf-8' });
  });
});

describe('UTF-16 and UTF-32', () => {
  const WIDE_CHARSETS = ['utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'] as const;

  it('distinguishes the UTF-16LE and UTF-32LE BOMs', async () => {
    expect(await decodeSample(decodeHex('FF FE 6F 00 6B 00'))).toMatchObject({
      text: 'ok',
      charset: 'utf-16le',
      bom: true,
    });
    expect(await decodeSample(decodeHex('FF FE 00 00 6F 00 00 00'))).toMatchObject({
      text: 'o',
      charset: 'utf-32le',
      bom: true,
    });
  });

  it.each(WIDE_CHARSETS)('decodes any text with a %s BOM', async (charset) => {
    await fc.assert(
      fc.property(fc.string({ unit: 'grapheme' }), async (text) => {
        expect(await decodeSample(iconv.encode(`\ufeff${text}`, charset))).toMatchObject({
          text,
          charset,
          confidence: 'exact',
        });
      }),
    );
  });

  it.each(WIDE_CHARSETS)('detects %s without a BOM', async (charset) => {
    for (const text of [
      'max=5',
      'Склад закрыт\r\n',
      'Καλημέρα κόσμε 🙂\n',
      '在庫を表示します。\n',
      '请输入文件名称\n',
    ]) {
      expect(await decodeSample(iconv.encode(text, charset))).toMatchObject({
        text,
        charset,
        confidence: 'detected',
        bom: false,
      });
    }
  });

  it('requires a declared charset when the bytes are ambiguous', async () => {
    const bytes = iconv.encode('Склад', 'utf-16be');
    expect(await decodeSample(bytes)).toMatchObject({
      failure: 'control_heavy',
      remedy: expect.stringContaining('[encodings]'),
    });
    expect(await decodeSample(bytes, 'UTF-16BE')).toMatchObject({ text: 'Склад', confidence: 'declared' });
  });
});

describe('legacy charsets', () => {
  it.each([
    ['windows-1252', 'Größe\nmax=5\n'],
    ['windows-1252', '“Café” costs 5 € – really\n'],
    ['windows-1252', '/* Copyright © 1998 */\n'],
    ['windows-1251', embedInSourceCode('Считаем общую стоимость заказа')],
    ['koi8-r', embedInSourceCode('Считаем общую стоимость заказа')],
    ['windows-1251', 'Привет, мир! Это тестовый файл.\n'],
    ['koi8-r', 'Привет, мир! Это тестовый файл.\n'],
    ['windows-1250', embedInSourceCode('Sprawdź, czy wartość się zmieściła')],
    ['shift_jis', embedInSourceCode('注文の合計金額を計算して表示します')],
    [
      'euc-kr',
      '// 주문 합계를 계산한다\n// 금액(金額)과 수량(數量)\n// 재고가 없으면 오류\n// 결과를 저장한다\n// 화면에 표시한다\n',
    ],
    ['shift_jis', '// ﾃﾞｰﾀを読み込む\n'],
    ['shift_jis', '// ━━━━━━━━━━━━\n// 注文の合計金額\n'],
    ['windows-1252', 'name,city\nJosé,Málaga\nZoë,Köln\n'],
    ['ibm850', 'Die Größe der Datei überschreitet die zulässige Länge.\nBitte wählen Sie eine kürzere.\n'],
  ])('detects %s (%#)', async (charset, text) => {
    expect(await decodeSample(iconv.encode(text, charset))).toMatchObject({ text, charset, confidence: 'detected' });
  });

  it.each([
    ['shift_jis', '表示'],
    ['windows-1251', 'Склад'],
    ['koi8-r', 'Склад'],
    ['windows-1250', 'načíst'],
    ['windows-1254', 'adıyla'],
    ['windows-1252', 'modalità'],
  ])('never misdetects a single word in %s, and decodes it when declared', async (charset, text) => {
    const bytes = iconv.encode(text, charset);
    const detected = await decodeSample(bytes);
    expect([text, 'ambiguous_legacy']).toContain('text' in detected ? detected.text : detected.failure);
    expect(await decodeSample(bytes, charset)).toMatchObject({ text, charset, confidence: 'declared' });
  });

  it('prefers a BOM or valid UTF-8 to the declared charset, but applies the declared charset to ASCII', async () => {
    expect(await decodeSample(Buffer.from('Склад'), 'cp1251')).toMatchObject({ text: 'Склад', charset: 'utf-8' });
    expect(await decodeSample(decodeHex('FF FE 6F 00'), 'cp1251')).toMatchObject({ text: 'o', charset: 'utf-16le' });
    expect(await decodeSample(Buffer.from('plain'), 'CP1251')).toMatchObject({
      text: 'plain',
      charset: 'windows-1251',
    });
    expect(await decodeSample(Buffer.from('plain!'), 'utf-16le')).toMatchObject({ text: 'plain!', charset: 'utf-8' });
  });

  it('decodes ISO-2022-JP escape sequences, although they are valid UTF-8', async () => {
    expect(await decodeSample(encodeLatin1('// \x1b$BI=<(\x1b(B\n'))).toMatchObject({
      text: '// 表示\n',
      charset: 'iso-2022-jp',
    });
  });
});

describe('failures', () => {
  it.each([
    ['malformed_bom', 'malformed_encoding', decodeHex('EF BB BF 61 FF')],
    ['malformed_bom', 'malformed_encoding', decodeHex('FF FE 6F 00 6B')],
    ['malformed_bom', 'malformed_encoding', decodeHex('FE FF D8 00 00 61')],
    ['malformed_bom', 'malformed_encoding', decodeHex('FF FE 00 00 00 00 11 00')],
    ['binary_signature', 'binary', gzipSync('log')],
    ['binary_signature', 'binary', encodeLatin1('%PDF-1.4\n1 0 obj\n')],
    ['binary_signature', 'binary', encodeLatin1('MZ\x90\0\x03\0\0\0')],
    ['control_heavy', 'binary', encodeLatin1('\x01\x02\x03\x04'.repeat(64))],
    ['control_heavy', 'binary', encodeLatin1('text\n'.repeat(4000) + 'a\x01'.repeat(4000))],
    ['control_heavy', 'binary', encodeLatin1('first.txt\0second.txt\0third\n\0')],
    ['control_heavy', 'binary', Buffer.alloc(64)],
    ['undecodable', 'malformed_encoding', Buffer.from('Größe und Länge').subarray(0, -4)],
    ['undecodable', 'malformed_encoding', Uint8Array.from({ length: 128 }, (_, index) => 128 + index)],
    ['ambiguous_legacy', 'ambiguous_encoding', iconv.encode('načíst', 'windows-1250')],
  ])('reports %s as %s (%#)', async (failure, code, bytes) => {
    expect(await decodeSample(bytes)).toMatchObject({
      failure,
      code,
      charset: null,
      confidence: 'none',
      replacements: 0,
    });
  });

  it('rejects oversized input, including input that exceeds the limit only after conversion to UTF-8', async () => {
    const expectedFailure = { failure: 'size_bomb', code: 'too_large' };
    expect(await decodeSample(Buffer.alloc(LIMITS.fileOnDiskBytes + 1))).toMatchObject(expectedFailure);
    expect(await decodeSample(Buffer.alloc(LIMITS.fileOnDiskBytes / 2, 0x80), 'windows-1252')).toMatchObject(
      expectedFailure,
    );
  });

  it('suggests the [encodings] entry to add, without quoting the file content', async () => {
    const result = await decodeSample(iconv.encode('načíst', 'windows-1250'));
    expect(result).toMatchObject({
      remedy: expect.stringMatching(/"old\/a b\.txt" = "windows-125\d" under \[encodings\]/),
    });
    expect(JSON.stringify(result)).not.toMatch(/na.íst/);
  });

  it('reports a wrong or unknown declared charset, and rejects binary data despite a declared charset', async () => {
    expect(await decodeSample(decodeHex('61 95'), 'sjis')).toMatchObject({
      message: expect.stringContaining('not valid shift_jis'),
    });
    expect(await decodeSample(decodeHex('61 95'), 'cp9999')).toMatchObject({
      message: expect.stringContaining('"cp9999"'),
    });
    expect(await decodeSample(decodeHex('61 00 00 95'), 'cp1251')).toMatchObject({ code: 'binary' });
  });

  it('never decodes random bytes as text', async () => {
    const randomBytes = fc
      .integer()
      .map((seed) => gzipSync(String(Math.sin(seed)).repeat(2) + Math.cos(seed)).subarray(10));
    await fc.assert(
      fc.property(randomBytes, async (bytes) => {
        expect((await decodeFileBytes(bytes)).ok).toBe(false);
      }),
    );
  });
});

it('detects the image type from the content', () => {
  const headers = [
    '\x89PNG\r\n\x1a\n',
    '\xff\xd8\xff\xe0',
    'GIF89a\x01\0',
    'RIFF\0\0\0\0WEBPVP8 ',
    'GIF89a, a format',
    'a,b\n',
  ];
  expect(headers.map((start) => detectImageType(encodeLatin1(start)))).toEqual([
    'image/png',
    'image/jpeg',
    'image/gif',
    'image/webp',
    null,
    null,
  ]);
});

it.each([
  ['shift_jis', '// ｴﾗｰﾒｯｾｰｼﾞ\n'],
  ['windows-1250', '// načíst soubor\n'],
  ['windows-1250', '// żółć\n'],
  ['windows-1251', '// РЕЗЮМЕ УРОКА\n'],
  ['windows-1252', 'Søren,Hélène,Muñoz,Irène,Bjørn,Tomás\n'],
])('decodes a short %s text, or names its charset among the likely ones (%#)', async (charset, text) => {
  const result = await decodeFileBytes(iconv.encode(text, charset));
  expect(result.ok ? decodeUtf8(result.utf8) : result.omission).toEqual(
    result.ok
      ? text
      : expect.objectContaining({ code: 'ambiguous_encoding', message: expect.stringContaining(charset) }),
  );
});
