import type { Grammar } from './grammars/grammar.ts';
import { type Language, detectLanguage } from './languages.ts';
import type { SyntaxAnalyzer } from './syntax.ts';

const GRAMMARS: Record<Exclude<Language, 'script' | 'component'>, () => Promise<{ grammar: Grammar }>> = {
  python: () => import('./grammars/languages/python.ts'),
  go: () => import('./grammars/languages/go.ts'),
  rust: () => import('./grammars/languages/rust.ts'),
  java: () => import('./grammars/languages/java.ts'),
  cpp: () => import('./grammars/languages/cpp.ts'),
  csharp: () => import('./grammars/languages/csharp.ts'),
  ruby: () => import('./grammars/languages/ruby.ts'),
  php: () => import('./grammars/languages/php.ts'),
  kotlin: () => import('./grammars/languages/kotlin.ts'),
  swift: () => import('./grammars/languages/swift.ts'),
  dart: () => import('./grammars/languages/dart.ts'),
  scala: () => import('./grammars/languages/scala.ts'),
  elixir: () => import('./grammars/languages/elixir.ts'),
  lua: () => import('./grammars/languages/lua.ts'),
  solidity: () => import('./grammars/languages/solidity.ts'),
  css: () => import('./grammars/languages/css.ts'),
  scss: () => import('./grammars/languages/scss.ts'),
};

/** Loads the parser for a file's language, if there is one. */
export async function loadSyntaxAnalyzer(path: string): Promise<SyntaxAnalyzer | null> {
  const language = detectLanguage(path);
  if (!language) return null;
  if (language === 'script') return (await import('./script/syntax.ts')).createScriptSyntax(path);
  if (language === 'component') return (await import('./component.ts')).createComponentSyntax(loadSyntaxAnalyzer);
  const [{ createGrammarSyntax }, { grammar }] = await Promise.all([
    import('./grammars/syntax.ts'),
    GRAMMARS[language](),
  ]);
  return createGrammarSyntax(grammar);
}
