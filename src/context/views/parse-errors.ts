// The reasons why a file in a supported language has no skeleton.

export const TOO_COMPLEX = { unsupported: 'It is too large or too deeply nested to parse.' };

export function createSyntaxErrorResult(text: string, offset: number): { unsupported: string } {
  let line = 1;
  for (let index = text.indexOf('\n'); index !== -1 && index < offset; index = text.indexOf('\n', index + 1)) line++;
  return { unsupported: `The parser found a syntax error near line ${line}, or syntax that it does not support.` };
}
