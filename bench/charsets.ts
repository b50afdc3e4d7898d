// How often undeclared legacy text is read right, left out with a reason, or read wrongly.
// Usage: node bench/charsets.ts FOLDER [--verbose]. FOLDER holds files named NAME.LANGUAGE.utf-8, as Vim's tutor folder does.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { decodeFileBytes } from '../src/workspace/text/charset/decode.ts';
import { decodeUtf8 } from '../src/util/utf8.ts';

const MAX_SAMPLES = 40;

/** Languages by the charsets that they were commonly saved in. */
const DETECTABLE_CHARSETS = {
  'windows-1251': 'ru uk bg sr',
  'koi8-r': 'ru',
  'koi8-u': 'uk',
  ibm866: 'ru',
  cp850: 'de fr',
  cp852: 'pl',
  'iso-8859-3': 'eo',
  maccyrillic: 'ru',
  macintosh: 'de fr',
  'windows-1252': 'de fr es pt it ca nl sv da nb fi',
  'windows-1250': 'pl cs sk hu hr',
  'iso-8859-2': 'pl cs',
  'windows-1253': 'el',
  'windows-1254': 'tr',
  'windows-1255': 'he',
  'windows-1256': 'ar',
  'windows-1257': 'lv lt',
  'windows-874': 'th',
  shift_jis: 'ja',
  'euc-jp': 'ja',
  'euc-kr': 'ko',
  gbk: 'zh_cn',
  big5: 'zh_tw',
};

/** The detector has no candidate for these, so the only correct result is to omit the file. */
const UNDETECTABLE_CHARSETS = { cp775: 'lv lt', cp737: 'el', cp857: 'tr', 'iso-8859-4': 'lv' };

const CODE = 'int total = 0;\nfor (int i = 0; i < count; i++) total += items[i].price;\n'.repeat(14);

const SAMPLE_BUILDERS: Record<string, (lines: string[]) => string> = {
  'one word': ([line = '']) => `${/\p{L}{0,8}[^\P{L}a-zA-Z]\p{L}{0,4}/u.exec(line)?.[0]}\n`,
  'code with a 40-character comment': ([line = '']) => `${CODE}// ${line.slice(0, 40)}\n${CODE}`,
  '3 lines': (lines) => lines.slice(0, 3).join('\n'),
  '40 lines': (lines) => lines.slice(0, 40).join('\n'),
};

const [directory = '.', verbose] = process.argv.slice(2);

for (const [group, charsets] of Object.entries({ detected: DETECTABLE_CHARSETS, unknown: UNDETECTABLE_CHARSETS })) {
  const table: Record<string, Record<string, string | number>> = {};
  for (const [sampleKind, buildSample] of Object.entries(SAMPLE_BUILDERS)) {
    const outcomes: string[] = [];
    for (const [charset, languages] of Object.entries(charsets)) {
      for (const language of languages.split(' ')) {
        const languageOutcomes = [];
        for (const text of loadSamples(language, charset, buildSample))
          languageOutcomes.push(await classifyDecoding(text, charset));
        if (languageOutcomes.length > 0)
          table[`${language} ${charset}`] = {
            ...table[`${language} ${charset}`],
            [sampleKind]: formatRates(languageOutcomes),
          };
        outcomes.push(...languageOutcomes);
      }
    }
    table.all = { ...table.all, [sampleKind]: `${formatRates(outcomes)} of ${outcomes.length}` };
  }
  console.log(`Charsets ${group}: percent right / ambiguous / undecodable / wrong`);
  console.table(table);
}

function loadSamples(language: string, charset: string, buildSample: (lines: string[]) => string): string[] {
  const name = readdirSync(directory).find((file) => file.endsWith(`.${language}.utf-8`));
  if (name === undefined) return [];
  const lines = readFileSync(join(directory, name), 'utf8')
    .split('\n')
    .map((line) => line.trim())
    .filter(
      (line) =>
        /[^\P{L}a-zA-Z]/u.test(line.slice(0, 40)) &&
        iconv.decode(encodeText(line, charset), charset as 'utf8') === line,
    );
  const count = Math.min(MAX_SAMPLES, lines.length);
  return Array.from({ length: count }, (_, index) =>
    buildSample(lines.slice(Math.floor((index * lines.length) / count))),
  );
}

async function classifyDecoding(text: string, charset: string): Promise<string> {
  const result = await decodeFileBytes(encodeText(text, charset));
  if (!result.ok) return result.encoding.failure === 'ambiguous_legacy' ? 'ambiguous' : 'undecodable';
  const decodedText = decodeUtf8(result.utf8);
  if (decodedText === text) return 'right';
  const formatExcerpt = (fullText: string) => JSON.stringify(fullText.replaceAll(CODE, '').slice(0, 44));
  if (verbose)
    console.log(`${charset} ${formatExcerpt(text)} read as ${result.encoding.charset} ${formatExcerpt(decodedText)}`);
  return 'wrong';
}

function encodeText(text: string, charset: string): Uint8Array {
  return iconv.encode(text, charset as 'utf8');
}

function formatRates(outcomes: string[]): string {
  const getPercent = (kind: string) => (100 * outcomes.filter((outcome) => outcome === kind).length) / outcomes.length;
  return ['right', 'ambiguous', 'undecodable', 'wrong'].map((kind) => Number(getPercent(kind).toFixed(1))).join('/');
}
