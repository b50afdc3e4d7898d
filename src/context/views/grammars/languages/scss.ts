import type { Grammar } from '../grammar.ts';
import { grammar as css } from './css.ts';

export const grammar: Grammar = {
  ...css,
  name: 'scss',
  comments: ['comment', 'single_line_comment'],
  declarations: { ...css.declarations, mixin_statement: 'mixin', function_statement: 'function' },
};
