/** All fields share one postings table. A field is a key prefix that no term starts with. */
export const FIELD = {
  /** The terms of the file's text. */
  body: '',
  /** The terms of its path. */
  path: '/',
  /** Its normalized module name: `store` for `src/Store.ts`. */
  moduleName: '@',
  /** The terms of the names that it declares. */
  nameTerm: '~',
  /** The normalized names that it declares, plain and qualified. */
  declaredName: '=',
  /** The types that it declares, with their case. */
  declaredType: '^',
  /** The module keys that it imports. */
  importedModule: '>',
} as const;
