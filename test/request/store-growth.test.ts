import { expect, test } from 'vitest';
import { getLastRequest } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { createFiles } from './support.ts';

test('with 5,000 tracked files, a run after one edit adds under 100 KB to the store', async () => {
  const files = {
    ...createFiles(5000, 1),
    '.waybill/project.toml': 'tracked_files = ["*.ts"]\n[context]\ntier = "full"\n',
  };
  const testApp = await createTestApp({ files });
  const draft = { settings: { budget: 1_000_000 } };
  const { thread } = await testApp.send('One.', draft);
  const getStoreBytes = () =>
    testApp.app.store.db.get<{ bytes: number }>(
      'SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size',
    )!.bytes;
  const bytesBefore = getStoreBytes();
  testApp.repo.write({ 'f2500.ts': 'export const edited = 1;\n' });
  const run = await testApp.send('Two.', { ...draft, thread });
  expect(getLastRequest(testApp).text).toContain('edited = 1');
  expect(run.waybill.items.filter(({ delivery }) => delivery === 'held')).toHaveLength(4999);
  expect(getStoreBytes() - bytesBefore).toBeLessThan(100_000);
});
