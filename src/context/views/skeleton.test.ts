import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { LineRange } from '../../contracts/waybill.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { applyCuts } from './cuts.ts';
import { MORE_SAMPLES, RECENT_SYNTAX_SAMPLES } from './fixtures/more-samples.ts';
import { SAMPLES } from './fixtures/samples.ts';
import { findCuts } from './skeleton.ts';
import { listSymbols } from './symbols.ts';
import type { CutView } from './syntax.ts';

const MARKER = /\.\.\.(?: # )?(\d+)(?:-(\d+))?/g;

async function renderView(path: string, source: string, view: CutView = 'skeleton', keep?: LineRange[]) {
  const utf8 = Buffer.from(source);
  const result = await findCuts(path, utf8, view);
  if ('unsupported' in result) throw new Error(result.unsupported);
  const { body, lines, cut } = applyCuts(utf8, JSON.parse(JSON.stringify(result.cuts)), keep);
  return { text: decodeUtf8(body), lines, cut };
}

/**
 * Reads a view as a model would, continuing the line count from each marker, and returns the complete lines by number.
 */
function parseViewLines(text: string) {
  const completeLines = new Map<number, string>();
  let line = 1;
  for (const viewLine of text.split(/(?<=\n)/)) {
    const markers = [...viewLine.matchAll(MARKER)];
    if (markers.length === 0) completeLines.set(line, viewLine);
    for (const [, first, last = first] of markers) {
      expect(Number(first)).toBe(line);
      line = Number(last);
    }
    line++;
  }
  return completeLines;
}

function getSourceLines(source: string, lines: LineRange[]) {
  const numberedLines = source.split(/(?<=\n)/).map((text, index) => [index + 1, text] as const);
  return new Map(numberedLines.filter(([line]) => lines.some(([from, to]) => from <= line && line <= to)));
}

async function listSymbolNames(path: string, text: string) {
  return (await listSymbols(path, Buffer.from(text)))!.map(({ name }) => name);
}

describe.for(Object.entries({ ...SAMPLES, ...MORE_SAMPLES }))('%s', ([path, sample]) => {
  test.for(['\n', '\r\n'])('hides bodies, and also comments in an outline, with line ending %j', async (lineEnding) => {
    const source = sample.replaceAll('\n', lineEnding);
    for (const view of ['skeleton', 'outline'] as const) {
      const { text, lines } = await renderView(path, source, view);
      expect(text).not.toContain('HIDDEN');
      expect(text.split('REMARK').length).toBe(view === 'skeleton' ? source.split('REMARK').length : 1);
      expect(text.replaceAll(lineEnding, '')).not.toMatch(/[\r\n]/);
      expect(parseViewLines(text)).toEqual(getSourceLines(source, lines));
      expect(await listSymbolNames(path, text)).toEqual(await listSymbolNames(path, source));
      // `renderView` throws if the view no longer parses.
      await renderView(path, text);
    }
  });

  test('shows every line in the keep ranges', async () => {
    const lineCount = sample.split('\n').length - 1;
    const range = fc.tuple(fc.integer({ min: 1, max: lineCount }), fc.nat(4)).map(([a, n]): LineRange => [a, a + n]);
    const property = fc.property(fc.array(range, { maxLength: 3 }), async (keep) => {
      const { text, lines } = await renderView(path, sample, 'outline', keep);
      const completeLines = parseViewLines(text);
      expect(completeLines).toEqual(getSourceLines(sample, lines));
      expect([...getSourceLines(sample, keep).keys()].filter((line) => !completeLines.has(line))).toEqual([]);
    });
    await fc.assert(property, { numRuns: 25 });
  });
});

test('keeps every TypeScript declaration verbatim', async () => {
  expect((await renderView('cart.ts', SAMPLES['cart.ts']!)).text).toMatchInlineSnapshot(`
    "export * from './price.ts';
    /** REMARK: a cart of «things» 🛒. */
    @sealed({ deep: true })
    export class Cart<T> {
      static #count = 0; // REMARK: how many there are
      get size(): number {
        // ...7
      }
      add(item: T): void;
      add(
        item: T,
        times = 1,
      ): void {
        // ...14
      }
    }
    export enum Size { Small, Large }
    export const total = (rate: number) => (cart: Cart<number>) =>
      { /* ...19 */ };
    export namespace Tax.Rules {
      export function rate() { /* ...21 */ }
    }
    export default { run() { /* ...23 */ } };
    "
  `);
});

test('keeps a Python outline valid', async () => {
  expect((await renderView('cart.py', SAMPLES['cart.py']!, 'outline')).text).toMatchInlineSnapshot(`
    "# ...1
    from __future__ import annotations

    RATES = {
        "low": 1,  # ...5
    }

    class Empty(Exception):
        ... # 9

    @dataclass
    class Cart:
        size: int = 0

        # ...15
        @logged
        async def add(
            self, item: str = "):",
        ) -> None:
            ... # 20-25

        class Line:
            def cost(self): ... # 28
    "
  `);
});

test.for([
  ['lint.config.js', 'export default { strict: true };'],
  ['short.ts', 'function one() {\n  return 1;\n}\n'],
  ['stub.py', 'def later():\n    pass\n'],
  ['empty.go', ''],
])('leaves %s unchanged when no cut would save tokens', async ([path, source]) => {
  expect(await renderView(path!, source!)).toMatchObject({ text: source, cut: false });
});

test.for([
  ['routes.xml', '<routes/>', 'No outline for this type of file.'],
  ['broken.ts', 'const a = 1;\nfunction (', 'syntax error near line 2'],
  ['broken.py', 'a = 1\ndef f(:\n    return 1\n', 'syntax error near line 2'],
  ['broken.go', 'package a\nfunc f() {\n\tg()\n', 'syntax error'],
  ['broken.c', '}{ ) @', 'syntax error'],
  ['notes.ts', '// Only a comment\n\n/* and another */\n', 'only comments'],
  ['notes.py', '"""Only a docstring."""\n# and a comment\n', 'only comments'],
])('reports why %s has no outline', async ([path, source, reason]) => {
  expect(await findCuts(path!, Buffer.from(source!), 'outline')).toEqual({
    unsupported: expect.stringContaining(reason!),
  });
});

test.for([
  ['a.go', '//go:build linux && amd64\n\npackage a\n\n// #include <stdio.h>\n// int add(int a, int b);\nimport "C"\n'],
  ['a.ts', '/// <reference types="vite/client" />\nlet a = 1 /* the end of one\nstatement and more */ let b\n'],
  ['a.js', '/** @typedef {{ id: string, size: number }} Item */\nlet a;\n'],
])('keeps the directive and syntactically significant comments of %s', async ([path, source]) => {
  expect((await renderView(path!, source!, 'outline')).text).toBe(source);
});

test('does not treat a class with a macro in its header as a function, and cuts around unparsable code', async () => {
  const source = `class EXPORT Cart { int size(int of, int at); int limit(int of); };
struct line ALIGNED(8) { int first, second, third, fourth; };
int walk(list *all) {
  for_each(item, all) { use(item, struct line *) }
}
int sum(int a) {
  return add("HIDDEN", a, a);
}
`;
  expect((await renderView('cart.h', source)).text).toBe(source.replace('return add("HIDDEN", a, a);', '// ...7'));
});

test('handles Python f-strings that reuse their quotes', async () => {
  const source = 'def a():\n    return f"{x["("]}", first\ndef b():\n    return f"{x[")"]}", second\n';
  expect((await renderView('a.py', source)).text).toBe('def a():\n    ... # 2\ndef b():\n    ... # 4\n');
});

test('parses emoji at any offset in a long file', async () => {
  const source = `const A: &[char] = &[${"'😀', ".repeat(9000)}];\nfn f() { call("HIDDEN", a, b, c, d) }\n`;
  expect((await renderView('a.rs', source)).text).not.toContain('HIDDEN');
});

test('cuts a huge one-line file', async () => {
  const { text, lines } = await renderView('min.js', 'function é(a){return f(a,"😀",a,a,a)};'.repeat(20_000));
  expect(text).toBe('function é(a){/* ...1 */};'.repeat(20_000));
  expect(lines).toEqual([]);
});

test.for([
  ['brackets', `x = ${'('.repeat(50_000)}1${')'.repeat(50_000)}`],
  ['conditions', `x = ${'a ? b :\n'.repeat(50_000)}c`],
  ['branches', `if (a) b;\n${'else if (a) b;\n'.repeat(50_000)}`],
])("rejects deeply nested %s that would overflow the native parser's stack", async ([, source]) => {
  expect(await findCuts('deep.js', Buffer.from(source!), 'skeleton')).toEqual({
    unsupported: expect.stringContaining('deeply nested'),
  });
});

test('parses a script whose deep nesting is only inside a string', async () => {
  const { text } = await renderView('a.js', `function f() {\n  return "${'('.repeat(5000)}";\n}\n`);
  expect(text).toBe('function f() {\n  // ...2\n}\n');
});

test('handles deep nesting in a tree-sitter grammar', async () => {
  const source = `${'mod a {'.repeat(5000)}fn f() { call("HIDDEN", a, b, c, d) }${'}'.repeat(5000)}`;
  expect((await renderView('deep.rs', source)).text).not.toContain('HIDDEN');
});

test.for(Object.entries(RECENT_SYNTAX_SAMPLES))(
  'cuts %s around syntax that its parser lacks',
  async ([path, source]) => {
    const { text, lines } = await renderView(path, source);
    expect(text).not.toContain('HIDDEN');
    expect(parseViewLines(text)).toEqual(getSourceLines(source, lines));
    expect((await listSymbolNames(path, source)).at(-1)).toMatch(/\badd$/);
  },
);

test.for([
  ['a.kt', 'class A {\n  fun first() {\n    if (ready) {\n  }\n  fun second() { call(1, 2, 3, 4) }\n}\n'],
  ['a.rb', 'class A\n  def first\n    if ready\n  end\n  def second\n    call(1, 2, 3, 4)\n  end\nend\n'],
  ['a.ts', 'namespace A {\n  function first() {\n    if (ready) {\n  }\n  function second() { call(1, 2, 3) }\n}\n'],
])('does not hide the declarations after an unclosed block in %s', async ([path, source]) => {
  const result = await findCuts(path!, Buffer.from(source!), 'skeleton');
  const text = 'cuts' in result ? decodeUtf8(applyCuts(Buffer.from(source!), result.cuts).body) : source;
  expect(text).toContain('second');
});
