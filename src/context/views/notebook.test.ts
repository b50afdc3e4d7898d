import { expect, test } from 'vitest';
import { decodeUtf8 } from '../../util/utf8.ts';
import { renderNotebookCells } from './notebook.ts';

test('renders cell sources and counts the removed outputs', () => {
  const imageOutput = { output_type: 'display_data', data: { 'image/png': 'A'.repeat(2_000_000) } };
  const cells = [
    { cell_type: 'markdown', source: '# Größe' },
    { cell_type: 'code', source: ['x = 1\n', 'plot(x)'], outputs: [imageOutput, imageOutput] },
  ];
  const { body, removedOutputs } = renderNotebookCells(Buffer.from(JSON.stringify({ nbformat: 4, cells })))!;
  expect(decodeUtf8(body)).toBe(
    '# %% [markdown] cell 1\n# Größe\n\n# %% [code] cell 2, outputs removed: 2\nx = 1\nplot(x)\n',
  );
  expect(removedOutputs).toBe(2);
});

test.for(['{', 'null', '{"cells":[]}', '{"cells":[null]}', '{"cells":[{"cell_type":"code"}]}'])(
  'finds no cells in %s',
  (text) => expect(renderNotebookCells(Buffer.from(text))).toBeNull(),
);
