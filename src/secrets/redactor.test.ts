import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../test/support/workspace-context.ts';
import { createRedactor, getWorkspaceRedactor, Redactor } from './redactor.ts';

test('masks the values of known credential variables and of secretNames, and no other variable', async () => {
  const env = { MISTRAL_API_KEY: 'known-variable', ROUTE_KEY: 'named-variable', EDITOR: 'ordinary-variable' };
  const text = await createRedactor(env, ['ROUTE_KEY']).redactText(Object.values(env).join(' '));
  expect(text).toBe('[masked] [masked] ordinary-variable');
});

async function createEnvFileRedactor(files: Record<string, string | Uint8Array>): Promise<Redactor> {
  return getWorkspaceRedactor(await loadTestWorkspaceContext(createTestDirectory(files).root));
}

test('masks inherited variables with secret names, and keeps their paths, URLs and ids', async () => {
  const secrets = { AWS_SECRET_ACCESS_KEY: 'aws-Zq7hunter', PGPASSWORD: 'pg-Zq7hunter', NPM_TOKEN: 'npm-Zq7hunter' };
  const others = {
    PWD: '/home/Ada/shop',
    OLDPWD: '/home/Ada/src',
    SSH_AUTH_SOCK: '/tmp/ssh-Ab1/agent.7',
    GIT_AUTHOR_NAME: 'Ada Lovelace',
    TOKEN_URL: 'https://id.shop.test/token',
    GOOGLE_APPLICATION_CREDENTIALS: '/home/Ada/gcp.json',
    KEYBOARD_LAYOUT: 'us-intl-2',
  };
  const redactor = createRedactor({ ...secrets, ...others }, []);
  expect(await redactor.redactText(Object.values(secrets).join())).toBe('[masked],[masked],[masked]');
  expect(await redactor.redactText(Object.values(others).join())).toBe(Object.values(others).join());
});

test.each([
  ['SESSION_SALT=n4cl-Zq7hunter', 'n4cl-Zq7hunter'],
  ['AUTH_HEADER="Bearer Zq7hunter.9"', 'Zq7hunter.9'],
  ['DB_PASSWORD=correct horse battery # rotated', 'correct horse battery'],
  ['export SECRET_KEY=Zq7#hunter$(9\r\n', 'Zq7#hunter$(9'],
  ['\ufeffSMTP_PASS = Zq7hunter9', 'Zq7hunter9'],
  ['# OLD_TOKEN=Zq7hunter9', 'Zq7hunter9'],
  ['DATABASE_URL=postgres://shop:Zq7hunter9@db/shop', 'Zq7hunter9'],
  ['ACME=q7Wd2Rt9Ypq7Wd2Rt9Yp', 'q7Wd2Rt9Ypq7Wd2Rt9Yp'],
  [`SIGNING_KEY="first\n${'Zq7h'.repeat(16)}\nlast"`, 'Zq7h'.repeat(16)],
  [Buffer.from('\ufeffDB_PASSWORD=Zq7hunter9\r\n', 'utf16le'), 'Zq7hunter9'],
])('masks the secret of the environment file line %j', async (content, secret) => {
  const redactor = await createEnvFileRedactor({ '.env': content });
  expect(await redactor.redactText(`<${secret}>`)).toBe('<[masked]>');
  expect(redactor.findKnownValues(Buffer.from(`one\n<${secret}>`))).toMatchObject([{ rule: 'known-value', line: 2 }]);
});

test('keeps locations, stock values and the defaults of .env.example', async () => {
  const harmless = 'KEYCLOAK_URL=http://localhost:8080\nKEY_DIR=src/keys\nSECRET_KEY=insecure-shop-key\n';
  const redactor = await createEnvFileRedactor({
    '.env': `${harmless}DB_PASSWORD=changeme\nAUTH_PROVIDER=shop-ldap\n`,
    '.env.example': 'SECRET_KEY=insecure-shop-key\n',
  });
  const text = `${harmless}changeme shop-ldap`;
  expect([await redactor.redactText(text), redactor.findKnownValues(Buffer.from(text))]).toEqual([text, []]);
});

test('masks a short value only after its name', async () => {
  const redactor = await createEnvFileRedactor({ '.env': 'PIN_CODE_SECRET=4711\n' });
  expect(await redactor.redactText("{ PIN_CODE_SECRET: '4711', rows: 4711 }")).toBe(
    "{ PIN_CODE_SECRET: '[masked]', rows: 4711 }",
  );
});

test('finds a known value at any offset, and in wrapped base64 and hex', async () => {
  const values = fc.string({ unit: 'grapheme', minLength: 8, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(values, fc.nat(80), fc.constantFrom('base64', 'hex'), async (value, offset, encoding) => {
      const redactor = new Redactor([value, 'Zq7hunter9']);
      const bytes = Buffer.from(`${'\0'.repeat(offset)}${value}`);
      expect(redactor.findKnownValues(bytes)).not.toEqual([]);
      const masked = await redactor.redactText(bytes.toString(encoding).replace(/.{76}/g, '$&\n'));
      expect(masked.replaceAll('\n', '')).toMatch(/^[A0]*.?\[masked\].?=*$/);
    }),
  );
});
