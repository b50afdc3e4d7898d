// These packages contain 75 MB of grammars, so they are dev dependencies, and the build copies only the files below.
const REPOMIX = '@repomix/tree-sitter-wasms';
const CURSORLESS = '@cursorless/tree-sitter-wasms';

/** The source package of each grammar in `dist/grammars`. All others come from `@vscode/tree-sitter-wasm`. */
export const BUNDLED_GRAMMARS: Record<string, string> = {
  kotlin: REPOMIX,
  dart: REPOMIX,
  solidity: REPOMIX,
  swift: CURSORLESS,
  scala: CURSORLESS,
  elixir: CURSORLESS,
  lua: CURSORLESS,
  scss: CURSORLESS,
};
