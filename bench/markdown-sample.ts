/** One section of the long replies that the benchmarks render. */
export const MARKDOWN_SECTION =
  '## A heading\n\nSome **bold** words and a `name`, in a paragraph.\n\n- An item\n\n```ts\nconst a = 1;\n```\n\n';
