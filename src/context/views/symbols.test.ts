import { expect, test } from 'vitest';
import { MORE_SAMPLES } from './fixtures/more-samples.ts';
import { SAMPLES } from './fixtures/samples.ts';
import { listSymbols, matchSymbols } from './symbols.ts';

function listSampleSymbols(path: string, source = SAMPLES[path]!) {
  return listSymbols(path, Buffer.from(source));
}

async function findSymbolLines(path: string, query: string, source?: string) {
  return matchSymbols((await listSampleSymbols(path, source))!, query).map(({ lines }) => lines.join('-'));
}

test('lists the declarations of every language, including their decorators and doc comments', async () => {
  const listed: Record<string, string> = {};
  for (const path of Object.keys(SAMPLES)) {
    listed[path] = (await listSampleSymbols(path))!.map(({ name, lines }) => `${name} ${lines.join('-')}`).join(', ');
  }
  expect(listed).toMatchInlineSnapshot(`
    {
      "Cart.cs": "Shop.Retail 1-1, Shop.Retail.Cart 2-12, Shop.Retail.Cart.size 5-5, Shop.Retail.Cart.limit 5-5, Shop.Retail.Cart.Total 6-6, Shop.Retail.Cart.Name 7-7, Shop.Retail.Cart.Add 8-11",
      "Cart.java": "Cart 2-15, Cart.size 4-4, Cart.limit 4-4, Cart.Cart 6-8, Cart.add 9-10, Cart.add 11-13, Cart.Size 14-14, Cart.Size.SMALL 14-14",
      "cart.c": "LIMIT 1-1, cart_t 2-3, cart_t.size 3-3, cart_add 4-4, cart_add 5-9",
      "cart.cpp": "shop.retail 1-14, shop.retail.Cart 2-9, shop.retail.Cart.Cart 6-6, shop.retail.Cart.add 7-7, shop.retail.Cart.size_ 8-8, shop.retail.Cart.add 10-13",
      "cart.go": "Small 6-6, Large 7-7, Cart 10-13, Cart.items 12-12, Cart.Add 15-21, hooks 23-25",
      "cart.php": "Shop.Retail 2-2, Shop.Retail.Cart 3-11, Shop.Retail.Cart.LIMIT 6-6, Shop.Retail.Cart.items 7-7, Shop.Retail.Cart.add 8-10, Shop.Retail.total 12-12",
      "cart.py": "RATES 4-6, Empty 8-9, Cart 11-28, Cart.size 13-13, Cart.add 15-25, Cart.Line 27-28, Cart.Line.cost 28-28",
      "cart.rb": "Shop 1-17, Shop.Cart 2-16, Shop.Cart.LIMIT 4-4, Shop.Cart.add 6-13, Shop.Cart.build 14-14, Shop.Cart.size 15-15",
      "cart.rs": "Cart 1-3, Cart.items 3-3, Cart 5-11, Cart.fmt 6-10, tax 12-14, tax.Rate 13-13, tax.Rate.rate 13-13",
      "cart.ts": "Cart 2-16, Cart.#count 5-5, Cart.size 6-8, Cart.add 9-9, Cart.add 10-15, Size 17-17, Size.Small 17-17, Size.Large 17-17, total 18-19, Tax.Rules 20-22, Tax.Rules.rate 21-21, default 23-23, default.run 23-23",
      "page.js": "Page 3-6, Page.show 7-9",
    }
  `);
});

test.for([
  ['cart.ts', 'Cart.add', ['9-9', '10-15']],
  ['cart.ts', 'Cart.#count', ['5-5']],
  ['cart.py', 'cost', ['28-28']],
  ['cart.cpp', 'Cart::add', ['7-7', '10-13']],
  ['cart.rb', 'Shop::Cart#add', ['6-13']],
  ['cart.php', 'Shop\\Retail\\total', ['12-12']],
  ['cart.go', 'dd', []],
] as const)('finds the lines in %s for %s', async ([path, query, lines]) => {
  expect(await findSymbolLines(path, query)).toEqual(lines);
});

test('prefers an exact name to a suffix match', async () => {
  expect(await findSymbolLines('a.py', 'run', 'class Job:\n    def run(self): pass\ndef run(): pass\n')).toEqual([
    '3-3',
  ]);
});

test('reports the current lines after code moves', async () => {
  expect(await findSymbolLines('cart.go', 'Cart.Add', `// «é»\n\n${SAMPLES['cart.go']}`)).toEqual(['17-23']);
});

test('finds a symbol in a file with a syntax error elsewhere', async () => {
  expect(await findSymbolLines('a.py', 'done', 'def done():\n    return 1\n\nx = (\n')).toEqual(['1-2']);
});

test('returns null for an unknown language or an unparsable script', async () => {
  expect([await listSampleSymbols('a.txt', 'a'), await listSampleSymbols('a.ts', 'class {')]).toEqual([null, null]);
});

test('lists the declarations of components, stylesheets and the bundled grammars', async () => {
  const listed: Record<string, string> = {};
  for (const [path, source] of Object.entries(MORE_SAMPLES)) {
    const symbols = (await listSampleSymbols(path, source))!;
    listed[path] = symbols.map(({ name, lines }) => `${name} ${lines.join('-')}`).join(', ');
  }
  expect(listed).toMatchInlineSnapshot(`
    {
      "Cart.kt": "Cart 1-10, Cart.tax 4-4, Cart.add 8-8, Cart.create 9-9, Size 11-11, Size.SMALL 11-11",
      "Cart.scala": "Cart 1-3, Cart.add 2-2, Cart 4-10, Cart.load 5-7, Cart.empty 9-10",
      "Cart.sol": "Cart 1-8, Cart.Added 3-3, Cart.constructor 4-4, Cart.add 5-7",
      "Cart.svelte": "load 2-2, items 6-6",
      "Cart.swift": "Cart 1-10, Cart.total 3-6, Cart.init 7-9, Cart 11-13, Cart.add 12-12",
      "Cart.vue": "props 3-4, add 5-7, .cart 11-14",
      "cart.css": ":root 1-2, .cart 4-7, .basket > li 4-7",
      "cart.dart": "Cart 3-12, Cart.id 5-5, Cart.empty 6-6, Cart.add 7-10, Cart.total 11-11",
      "cart.ex": "Shop.Cart 1-11, Shop.Cart.add 4-9, Shop.Cart.total 10-10",
      "cart.lua": "Cart 1-1, Cart.add 3-6, Cart.total 7-7",
    }
  `);
  expect(await findSymbolLines('cart.lua', 'Cart:add', MORE_SAMPLES['cart.lua'])).toEqual(['3-6']);
});
