import { expect, test } from 'vitest';
import { findDeclarations } from './declarations.ts';

const listDeclarations = (path: string, text: string) =>
  findDeclarations(path, text.split('\n')).map(({ name, line, endLine }) => `${name} ${line}-${endLine}`);

test.each([
  [
    'a.py',
    'class Pool:\n    """\n    def example():\n    """\n    @cached\n    async def get(\n        self,\n    ):\n        size = 1\n\nLIMIT = 3',
    ['Pool 1-9', 'Pool.get 6-9', 'LIMIT 11-11'],
  ],
  [
    'a.ts',
    "export class Pool {\n  async get<T>(id: T) {\n    if (id) {\n      load(id)\n    }\n  }\n}\nexport const open = (x) => x;\ndescribe('x', () => {\n});",
    ['Pool 1-7', 'Pool.get 2-6', 'open 8-8'],
  ],
  ['a.go', 'type Pool struct {\n}\nfunc (p *Pool) Get() {\nretry:\n\tload()\n}', ['Pool 1-2', 'Pool.Get 3-6']],
  ['a.rs', 'impl<T> Drop for Pool<T> {\n    pub(crate) fn drop(&mut self) {\n    }\n}', ['Pool 1-4', 'Pool.drop 2-3']],
  [
    'a.c',
    '#define LIMIT 3\nint declared(void);\nstatic struct pool *pool_get(int id)\n{\n  struct pool *p;\n}',
    ['LIMIT 1-1', 'pool_get 3-6'],
  ],
  [
    'A.java',
    'public final class Pool {\n  @Override\n  public List<Item> get(int id) {\n    return load(id);\n  }\n}',
    ['Pool 1-6', 'Pool.get 3-5'],
  ],
  ['a.kt', 'data class Pool(val size: Int) {\n    suspend fun <T> get(): T {\n    }\n}', ['Pool 1-4', 'Pool.get 2-3']],
  ['a.rb', 'module Db\n  class Pool\n    def self.get\n    end\n  end\nend', ['Db 1-6', 'Db.Pool 2-5', 'Pool.get 3-4']],
  ['a.ex', 'defmodule App.Pool do\n  def get(1), do: 1\n  def get(2), do: 2\nend', ['App.Pool 1-4', 'Pool.get 2-3']],
  ['a.lua', 'function Pool:get()\n  return 1\nend', ['Pool.get 1-3']],
  ['a.hs', 'data Pool a = Pool a\ngetPool :: Int\ngetPool = 1', ['Pool 1-1', 'getPool 2-3']],
  ['a.zig', 'pub const Pool = struct {\n    pub fn get() void {}\n};', ['Pool 1-3', 'Pool.get 2-2']],
  ['a.sh', 'pool_get() {\n  echo 1\n}', ['pool_get 1-3']],
  ['a.md', '# Title\n```\n# comment\n```\n## Usage\ntext', ['Title 1-4', 'Usage 5-6']],
  ['crlf.py', 'def größe():\r\n    pass\r\n', ['größe 1-2']],
])('finds the declarations of %s', (path, text, expected) => {
  expect(listDeclarations(path, text)).toEqual(expected);
});
