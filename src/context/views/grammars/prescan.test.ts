// A prescan that breaks the syntax does not change the result, since the whole text is then parsed. It only loses the
// speedup.
import { expect, test } from 'vitest';
import { SAMPLES } from '../fixtures/samples.ts';
import { grammar as go } from './languages/go.ts';
import { grammar as java } from './languages/java.ts';
import { loadParser } from './parser.ts';
import { grammar as python } from './languages/python.ts';
import { grammar as rust } from './languages/rust.ts';
import { removeSkippedSpans } from './prescan.ts';
import { createGrammarSyntax } from './syntax.ts';

const getSample = (extension: string) => Object.entries(SAMPLES).find(([name]) => name.endsWith(extension))![1];
const GO_LITERALS = `
const (
	A = iota // HIDDEN
	B
)

const (
)

var table = map[string][]int{"HIDDEN": {1, 2}}

const data = "${'HIDDEN\\"'.repeat(20)}" + \`${'HIDDEN\n'.repeat(20)}\`
`;
const PYTHON_LITERALS = `\nTABLE = {\n    'HIDDEN': (1, 2),\n}\n`;

const JAVA_EDGE_CASES = String.raw`
record Point(int x) { int twice() { return x + "}\"".length() + '}' + '\''; /* } */ } }
enum Kind { A(1) { int size() { return 1; /* { */ } }; Kind(int n) { } }
class Texts {
  Object task = new Runnable() { public void run() { go(); } };
  // }
  String block() throws Exception { return """
    } " \""" {{
    """; }
  int after() { return 2; }
}
`;
const RUST_EDGE_CASES = String.raw`
/* outer /* } */ fn hidden() { */
fn first<'a>(text: &'a str) -> [u8; 2] { let _ = ('}', '\'', '😀', r#"}" {{"#, br"\"); [b'{', 1] }
macro_rules! make { () => { fn made() { /* kept */ body() } }; }
/// {
/// fn shown() {}
fn second<'a, 'b>() { 'outer: loop { break 'outer; } }
`;
const SOURCES = [
  [go, getSample('.go') + GO_LITERALS],
  [python, getSample('.py') + PYTHON_LITERALS],
  [java, getSample('.java') + JAVA_EDGE_CASES],
  [rust, getSample('.rs') + RUST_EDGE_CASES],
] as const;

test.each(
  SOURCES.flatMap(([grammar, source]) => ['\n', '\r\n'].map((end) => [grammar.name, end, grammar, source] as const)),
)(
  'prescanned %s with %j still parses and yields the same cuts as a full parse',
  async (_, lineEnd, grammar, source) => {
    const fullText = source.replaceAll('\n', lineEnd);
    const parse = await loadParser(grammar);
    const [withPrescan, withoutPrescan] = await Promise.all([
      createGrammarSyntax(grammar),
      createGrammarSyntax({ ...grammar, prescan: undefined }),
    ]);
    for (const view of ['skeleton', 'outline'] as const) {
      const { text } = removeSkippedSpans(fullText, grammar.prescan!(fullText, view), grammar.placeholder);
      expect(text.length).toBeLessThan(fullText.length);
      expect(parse(text, (root) => root.hasError)).toBe(false);
      const [actual, expected] = await Array.fromAsync([withPrescan, withoutPrescan], async (syntax) => {
        const { bodies, comments } = await syntax.findHideableSpans(fullText, view);
        const outside = comments.filter(
          (comment) => !bodies.some(({ start, end }) => start <= comment.start && comment.end <= end),
        );
        return [...bodies, ...outside].map(({ start, end }) => fullText.slice(start, end).trim());
      });
      expect(actual).toEqual(expected);
    }
  },
);
