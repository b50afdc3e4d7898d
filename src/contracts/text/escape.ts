/* oxlint-disable no-control-regex */
/** Characters that control a terminal or reorder text. Joiners are not included, because prose and emoji need them. */
const CONTROL_CHARACTERS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Every character that renders as nothing or alters its neighbours, except tab and line feed. */
const INVISIBLE = /((?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\u115f\u1160\u3164\uffa0]|[\u{e0100}-\u{e01ef}])/u;

/** Escapes the control and bidirectional characters in `text`, so that it cannot control a terminal or hide content. */
export function escapeControlCharacters(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROL_CHARACTERS, escapeCharacter);
}

/**
 * Escapes `name` like `escapeControlCharacters`, and also escapes line breaks and tabs so that it stays on one line.
 */
export function escapeSingleLine(name: string): string {
  return escapeControlCharacters(name.replaceAll('\r', '\\r').replaceAll('\n', '\\n').replaceAll('\t', '\\t'));
}

/** Splits `text` at every invisible character. The segments at odd indexes are those characters, escaped. */
export function splitInvisible(text: string): string[] {
  return text
    .split(INVISIBLE)
    .map((segment, index) => (index % 2 === 0 ? segment : segment === '\r' ? '␍' : escapeCharacter(segment)));
}

/** Returns the `\uXXXX` escape of one character. */
export function escapeCharacter(character: string): string {
  return `\\u${character.codePointAt(0)!.toString(16).padStart(4, '0')}`;
}
