/** The charsets that the workbench offers for a file that is not UTF-8. */
export const COMMON_CHARSETS: string[] = [
  ['utf-8', 'utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'],
  [874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page}`),
  [2, 3, 4, 5, 6, 7, 8, 10, 13, 14, 15, 16].map((part) => `iso-8859-${part}`),
  ['koi8-r', 'koi8-u', 'ibm866', 'macintosh', 'x-mac-cyrillic'],
  ['shift_jis', 'euc-jp', 'iso-2022-jp', 'euc-kr', 'gb18030', 'big5'],
].flat();
