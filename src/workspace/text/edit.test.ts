import * as fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { decodeFileBytes } from './charset/decode.ts';
import { replaceText, rewriteText } from './edit.ts';
import { decodeUtf8 } from '../../util/utf8.ts';

async function createTextSource(content: Uint8Array | string, declared?: string) {
  const bytes = Buffer.from(content);
  const result = await decodeFileBytes(bytes, { declared });
  if (!result.ok) throw new Error(result.omission.message);
  return { bytes, text: decodeUtf8(result.utf8), encoding: result.encoding };
}

const applyReplace = async (content: string, oldText: string, text: string, all?: boolean) =>
  decodeUtf8((await replaceText(await createTextSource(content), { old: oldText, new: text, all })).bytes);
const applyRewrite = async (content: string, text: string) =>
  decodeUtf8((await rewriteText(await createTextSource(content), text)).bytes);

describe('replaceText', () => {
  it('changes one byte of a windows-1252 file', async () => {
    const { bytes } = await replaceText(await createTextSource(iconv.encode('Größe\nmax=5\n', 'cp1252')), {
      old: 'max=5',
      new: 'max=6',
    });
    expect(bytes).toEqual(iconv.encode('Größe\nmax=6\n', 'cp1252'));
  });

  it('rejects characters that the charset cannot encode or round-trip', async () => {
    await expect(replaceText(await createTextSource('max=5', 'cp1252'), { old: '5', new: '→ 6' })).rejects.toThrow(
      /windows-1252.*U\+2192/,
    );
    await expect(replaceText(await createTextSource('5', 'sjis'), { old: '5', new: '¥' })).rejects.toThrow(/U\+00A5/);
    await expect(applyReplace('a', 'a', '\ud83d')).rejects.toMatchObject({ code: 'unencodable' });
    await expect(applyReplace('🙂', '\ud83d', 'x')).rejects.toMatchObject({ code: 'unencodable' });
  });

  it('keeps the BOM, CRLF and a missing final newline', async () => {
    expect(await applyReplace('\ufeffone\r\nthree', 'one\nthree', 'one\ntwo\nthree')).toBe('\ufeffone\r\ntwo\r\nthree');
    expect(await applyReplace('one\r\ntwo', 'two', 'two\nthree')).toBe('one\r\ntwo\r\nthree');
    expect(await applyReplace('one\ntwo\n', 'one\r\ntwo', 'one\r\n2')).toBe('one\n2\n');
  });

  it('preserves mixed line endings on unchanged context lines', async () => {
    expect(await applyReplace('a\r\nb\nc\r\nd\n', 'a\nb\nc\nd\n', 'A\nb\nc\nD\n')).toBe('A\r\nb\nc\r\nD\n');
    expect(await applyReplace('a\r\nb\nc\r\n', 'a\nb\nc\n', 'A\nB\nC\n')).toBe('A\r\nB\nC\r\n');
  });

  it('preserves the bytes of a character that has two Shift-JIS encodings', async () => {
    const { bytes } = await replaceText(await createTextSource(Buffer.from('87903d35', 'hex'), 'sjis'), {
      old: '≒=5',
      new: '≒=6',
    });
    expect(Buffer.from(bytes).toString('hex')).toBe('87903d36');
  });

  it('treats the new text literally, and can replace every match', async () => {
    expect(await applyReplace('x\r\nx\nx', 'x', '$&$1', true)).toBe('$&$1\r\n$&$1\n$&$1');
    expect(await applyReplace('🙂🙂', '🙂', '🙃', true)).toBe('🙃🙃');
  });

  it.each([
    ['a\nx\nb\nx\n', 'x', /occurs 2 times, at lines 2, 4/],
    ['aaa', 'aa', /occurs 2 times/],
    [
      'one\nif (a) {\n\treturn 1;\n}\n',
      'if (a) {\n  return 1;\n}',
      /starts at line 2, and line 3 differs in white space.*"\\treturn 1;"/,
    ],
    ['one\ntwo\nconst total = price * count;\n', 'const total = price * amount;', /line 3 differs/],
    ['run 4\u202fAM now\n', 'run 4 AM', /\\u202f/],
    ['const a = 1;\n', '1\tconst a = 1;', /Line numbers are not part/],
    ['one\nthe replacement\n', 'gone', /already there, at line 2/],
    ['one', '', /is empty/],
  ])('explains the failed match in %j', async (content, old, message) => {
    await expect(applyReplace(content, old, 'the replacement')).rejects.toThrow(message);
  });
});

describe('rewriteText', () => {
  it('writes a new file as given', async () => {
    expect(decodeUtf8((await rewriteText(null, 'é\r\nb')).bytes)).toBe('é\r\nb');
  });

  it('preserves the BOM, line endings and missing final newline of an existing file', async () => {
    expect(await applyRewrite('\ufeffa\r\nb', '\ufeffa\nc\nd\n')).toBe('\ufeffa\r\nc\r\nd');
    expect(await applyRewrite('a\r\nb\nc\r\n', 'z\na\nb\nc\n')).toBe('z\r\na\r\nb\nc\r\n');
    expect(await applyRewrite('a\r\nb\nc', 'a\nb\nc\n')).toBe('a\r\nb\nc\n');
  });
});

describe('arbitrary edits', () => {
  const encodings = fc.constantFrom(
    ...['utf-8', 'utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'].map((charset) => ({
      charset,
      bom: '\ufeff',
      extra: '🙂',
    })),
    ...['utf-8', 'windows-1251', 'koi8-r', 'shift_jis', 'gbk'].map((charset) => ({ charset, bom: '', extra: '\\' })),
  );
  const word = fc.string({ unit: fc.constantFrom('a', ' ', 'Ж', 'я', '*') });
  const lines = fc.array(
    fc.record({ old: word, new: fc.option(word, { freq: 2 }), end: fc.constantFrom('\n', '\r\n') }),
    { minLength: 1 },
  );

  it('changes the bytes of the edited text and no others', async () => {
    await fc.assert(
      fc.property(encodings, lines, fc.boolean(), async ({ charset, bom, extra }, rows, useRewrite) => {
        const buildText = (edited: boolean, end?: string) =>
          rows
            .map(
              (row, index) =>
                `${index}: Ж ${((edited ? row.new : null) ?? row.old).replaceAll('*', extra)}${end ?? row.end}`,
            )
            .join('');
        fc.pre(buildText(true) !== buildText(false));
        const source = await createTextSource(iconv.encode(bom + buildText(false), charset), charset);
        fc.pre(source.text === buildText(false));
        const edit = { old: buildText(false, '\n'), new: buildText(true, '\n') };
        const result = await (useRewrite ? rewriteText(source, edit.new) : replaceText(source, edit));
        expect(result).toEqual({ text: buildText(true), bytes: iconv.encode(bom + buildText(true), charset) });
      }),
    );
  });

  it('produces the requested text', async () => {
    const text = fc.string({
      unit: fc.constantFrom('a', 'b', '\n', '\r\n', '🙂', '🙃'),
      size: 'medium',
      maxLength: 30,
    });
    const normalizeToLf = (value: string) => value.replaceAll('\r\n', '\n');
    await fc.assert(
      fc.property(text, text, text, text, async (head, old, tail, next) => {
        const result = await applyReplace(`${head}<${old}>${tail}`, `<${old}>`, next);
        expect(normalizeToLf(result)).toBe(normalizeToLf(head + next + tail));
        expect([result.startsWith(head), result.endsWith(tail)]).toEqual([true, true]);
      }),
    );
  });
});
