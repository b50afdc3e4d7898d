// Counts the characters of a decoded sample that indicate a wrong charset.

/** The non-ASCII letters of the Latin and Cyrillic alphabets. The detector alone confuses charsets of one script. */
const ALPHABETS = [
  'àâæçéèêëîïôœùûü äöüßé áéíñóúüªº áàâãçéêíóôõúüªº àèéìòóù àçèéíïòóúü áéèëíïóöúü åäöé åæøé áæðéíóöúýþø äöõüšž',
  'ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű čćđšž ăâîşţ âçğıîöşûü ąčęėįšųūž āčēģīķļņšūž ĉĝĥĵŝŭ',
  'а-яё а-щьюяєіїґ а-зй-шы-яёіў а-ик-шђјљњћџ а-ик-шѓѕјљњќџ',
].flatMap((group) => group.split(' ').map((letters) => new RegExp(`[^${letters}]`, 'g')));

const NON_LATIN = String.raw`[\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Thai}]`;
const EAST_ASIAN = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]`;
const LETTER = String.raw`[\p{L}--${EAST_ASIAN}]`;

const MISPLACED_CHARACTER = new RegExp(
  [
    String.raw`[\p{Cc}\p{Co}]`,
    // Two scripts in one word.
    String.raw`(?<=[A-Za-z])${NON_LATIN}|${NON_LATIN}(?=[A-Za-zà-ÿ])|(?<=[a-z])${EAST_ASIAN}{1,2}(?=[a-z])`,
    // Punctuation inside a word, or a symbol at its start.
    String.raw`(?<=${LETTER})[[\p{S}\p{No}\p{P}]--[\p{ASCII}\p{Pd}’´·…׳״]]+(?=${LETTER})`,
    String.raw`[[\p{S}\p{No}¶]--[\p{ASCII}°´]](?=${LETTER})|(?<=${LETTER})[\u2500-\u259f]`,
    // An uppercase letter after a lowercase one.
    String.raw`(?<=\p{Ll})[\p{Lu}--[A-Z]]|(?<=[\p{Ll}--[a-zßµ]])\p{Lu}`,
  ].join('|'),
  'gv',
);

/** Counts the characters whose Unicode category or script does not occur at that position in a word of any language. */
export function countMisplacedCharacters(text: string): number {
  return countMatches(text, MISPLACED_CHARACTER);
}

/** Counts the Latin and Cyrillic letters that are missing from the alphabet that fits `text` best. */
export function countForeignLetters(text: string): number {
  const letters = text
    .replaceAll('İ', 'ı')
    .toLowerCase()
    .replace(/[^\p{sc=Latin}\p{sc=Cyrillic}]+|[a-z]+/gu, '');
  return Math.min(...ALPHABETS.map((alphabet) => countMatches(letters, alphabet)));
}

export function countMatches(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
