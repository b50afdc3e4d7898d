/** Quotes `text` as one word for a POSIX shell. */
export function quoteShellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
