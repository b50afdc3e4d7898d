import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getCredentialsPath, writeCredentials } from '../../src/tools/mcp/credentials.ts';
import { createTestApp } from '../support/app.ts';

test('stored MCP tokens are masked in command output, and a file that contains one is omitted', async () => {
  const testApp = await createTestApp({ files: { 'log.txt': 'seen canary-access canary-refresh canary-client\n' } });
  writeCredentials(getCredentialsPath(testApp.home, 'https://a.test/mcp'), {
    tokens: { token_type: 'Bearer', access_token: 'canary-access', refresh_token: 'canary-refresh' },
    client: { client_id: 'waybill', client_secret: 'canary-client' },
  });
  writeFileSync(getCredentialsPath(testApp.home, 'https://corrupt.test/mcp'), '{');
  testApp.model.reply({ calls: [{ name: 'shell', input: { command: 'cat log.txt' } }] }, { text: 'Done.' });
  const run = await testApp.send('Show the log.', { pins: ['log.txt'], settings: { mode: 'auto' } });
  expect(run.waybill.items).toMatchObject([{ id: 'log.txt', status: 'omitted' }]);
  const { text } = testApp.model.requests.at(-1)!;
  expect(text).toContain('seen [masked] [masked] [masked]');
  expect(text).not.toContain('canary');
});
