const EXTENSIONS = {
  script: ['ts', 'mts', 'cts', 'tsx', 'js', 'mjs', 'cjs', 'jsx'],
  component: ['vue', 'svelte'],
  python: ['py', 'pyi', 'pyw'],
  go: ['go'],
  rust: ['rs'],
  java: ['java'],
  cpp: ['c', 'h', 'cc', 'cpp', 'cxx', 'c++', 'hh', 'hpp', 'hxx', 'h++', 'ipp', 'tpp', 'tcc', 'inl'],
  csharp: ['cs'],
  ruby: ['rb', 'rake'],
  php: ['php'],
  kotlin: ['kt', 'kts'],
  swift: ['swift'],
  dart: ['dart'],
  scala: ['scala', 'sc'],
  elixir: ['ex', 'exs'],
  lua: ['lua'],
  solidity: ['sol'],
  css: ['css'],
  scss: ['scss'],
};

export type Language = keyof typeof EXTENSIONS;

const LANGUAGE_BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, extensions]) =>
    extensions.map((extension) => [extension, language as Language] as const),
  ),
);

export function detectLanguage(path: string): Language | undefined {
  return LANGUAGE_BY_EXTENSION.get(getExtension(path));
}

/** Returns the lowercase extension without the dot, or an empty string. */
export function getExtension(path: string): string {
  const dot = path.lastIndexOf('.');
  return dot > path.lastIndexOf('/') ? path.slice(dot + 1).toLowerCase() : '';
}
