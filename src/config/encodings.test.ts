import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { declareCharset } from './encodings.ts';

const SETTINGS_PATH = '.waybill/project.toml';

test.for([
  ['', '[encodings]\n"a.txt" = "koi8-r"\n'],
  ['# Team.\r\nverify = "x"', '# Team.\r\nverify = "x"\r\n\r\n[encodings]\r\n"a.txt" = "koi8-r"\r\n'],
  ['[encodings] # Old.\n\n[context]\n', '[encodings] # Old.\n"a.txt" = "koi8-r"\n\n[context]\n'],
  ['[encodings]\n"a.txt" = "big5" # Old.\n', '[encodings]\n"a.txt" = "koi8-r" # Old.\n'],
  ['[encodings]\n"a.txt" = "big5"\n"*.txt" = "big5"', '[encodings]\n"*.txt" = "big5"\n"a.txt" = "koi8-r"'],
] as const)('a declared charset is the last entry of %j', async ([before, expected]) => {
  const directory = createTestDirectory({ [SETTINGS_PATH]: before });
  await declareCharset(directory.root, 'a.txt', 'koi8-r');
  expect(directory.read(SETTINGS_PATH)).toBe(expected);
});

test('an inline encodings table is refused and left unchanged', async () => {
  const before = 'encodings = { "b.txt" = "big5" }\n';
  const directory = createTestDirectory({ [SETTINGS_PATH]: before });
  await expect(declareCharset(directory.root, 'a.txt', 'koi8-r')).rejects.toMatchObject({ code: 'edit_failed' });
  expect(directory.read(SETTINGS_PATH)).toBe(before);
});
