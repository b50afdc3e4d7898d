import { expect, test } from 'vitest';
import { createTestApp } from '../support/app.ts';

/** Returns the start of a PNG file whose header states these dimensions. */
function createPngHeader(width: number, height: number): Buffer {
  const header = Buffer.from('89504e470d0a1a0a0000000d4948445200000000000000000806000000', 'hex');
  header.writeUInt32BE(width, 16);
  header.writeUInt32BE(height, 20);
  return header;
}

test('an image is counted by its size, and one that a provider would reject is never sent', async () => {
  const files = {
    'a-icon.png': createPngHeader(200, 200),
    'b-screen.png': createPngHeader(1920, 1080),
    'c-photo.png': createPngHeader(8000, 6000),
    'd-page.png': createPngHeader(1000, 8001),
    'e-corrupt.png': createPngHeader(1, 1).subarray(0, 14),
  };
  const testApp = await createTestApp({ files });
  const { waybill } = await testApp.send('go', { pins: Object.keys(files) });

  expect(waybill.items.map(({ tokens, omission }) => omission?.code ?? tokens)).toEqual([
    64,
    2691,
    4784,
    'too_large',
    'unsupported',
  ]);
  expect(waybill.items[3]!.omission?.message).toContain('1000 by 8001 pixels');
  expect(testApp.model.requests[0]!.images).toBe(3);
});
