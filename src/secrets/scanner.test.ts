import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CREDENTIALS, createGithubToken } from '../../test/support/credentials.ts';
import { CONTEXTUAL_FORMATS, PREFIXED_FORMATS } from './formats.ts';
import { Redactor } from './redactor.ts';
import { SECRETLINT_RULES } from './secretlint-rules.ts';
import { findSecrets, maskSecrets } from './scanner.ts';

test('every rule has a sample credential for testing the pre-filter', () => {
  expect(new Set(CREDENTIALS.map(({ rule }) => rule))).toEqual(new Set([...SECRETLINT_RULES.keys(), 'url-password']));
});

test.each(CREDENTIALS)('the pre-filter matches a $rule credential (%#)', async ({ rule, text, path }) => {
  expect(await findSecrets(text, path ?? 'notes.txt')).toMatchObject([{ rule, line: 1 }]);
});

test.each(CREDENTIALS.filter(({ rule }) => rule !== 'gcp'))('$rule is masked (%#)', async ({ rule, text }) => {
  const masked = await maskSecrets(`before\n${text}\nafter`);
  expect(masked).toMatch(new RegExp(`^before\n.*\\[masked: ${rule}\\].*\nafter$`));
  expect(masked).not.toMatch(/aB3dE5|0a1b2c|hunter/);
});

test('ignores secretlint-disable comments', async () => {
  expect(await findSecrets(`// secretlint-disable\n\n${createGithubToken()}`)).toMatchObject([
    { rule: 'github', line: 3 },
  ]);
});

test("a finding's digest depends only on the credential, not on its position", async () => {
  const getFindingDigest = async (text: string) => (await findSecrets(text))[0]!.digest;
  expect(await getFindingDigest(`a = "${createGithubToken('x')}"`)).toBe(
    await getFindingDigest(`\n\nb: ${createGithubToken('x')}`),
  );
  const formatAssignment = (suffix: string) => `AWS_SECRET_ACCESS_KEY = ${'k'.repeat(39)}${suffix}`;
  expect(await getFindingDigest(formatAssignment('1'))).not.toBe(await getFindingDigest(formatAssignment('2')));
});

test('does not report placeholders or non-credential ids', async () => {
  const text = 'postgres://app:${PASSWORD}@db/main\nAKIAIOSFODNN7EXAMPLE\naccount_id = 123456789012\n_authToken=yours';
  expect(await findSecrets(text, 'README.md')).toEqual([]);
});

test('masks known values, longest first, unless they are too short to be keys', async () => {
  const known = ['abcdefgh', 'abcdefgh-more', 'key', ''];
  expect(await new Redactor(known).redactText('key abcdefgh-more abcdefgh')).toBe('key [masked] [masked]');
});

test.each(Object.entries(PREFIXED_FORMATS))('finds any %s token, at any offset', async (_, source) => {
  const tokens = fc
    .stringMatching(new RegExp(`^(?:${source})$`))
    .filter((token) => /\d/.test(token) && !/0{20}|x{12}/i.test(token));
  await fc.assert(
    fc.asyncProperty(tokens, fc.nat(40), async (token, offset) => {
      const prefix = `${'ab '.repeat(offset).slice(0, offset)}="`;
      expect(await maskSecrets(`${prefix}${token}";`)).toMatch(new RegExp(`^${prefix}\\[masked: [\\w-]+\\]";$`));
    }),
    { numRuns: 10 },
  );
});

const generateToken = (length: number, alphabet = 'q7Wd2Rt9Yp') => alphabet.repeat(length).slice(0, length);
const createJwt = (payload: object) =>
  [{ alg: 'HS256', typ: 'JWT' }, payload]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .concat(generateToken(43))
    .join('.');

test('finds each format that has no prefix', async () => {
  const samples = {
    azure: `AccountName=shop;AccountKey=${generateToken(86)}==`,
    discord: `https://discord.com/api/webhooks/${generateToken(18, '123')}/${generateToken(68)}`,
    jwt: createJwt({ role: 'service_role', iss: 'shop' }),
    mailchimp: `${generateToken(32, 'a1b2')}-us12`,
    telegram: `/bot123456789:AA${generateToken(33)}/getMe`,
    terraform: `${generateToken(14)}.atlasv1.${generateToken(67)}`,
    'service-key': `const mistralApiKey = '${generateToken(32)}';`,
  };
  expect(Object.keys(samples)).toEqual(Object.keys(CONTEXTUAL_FORMATS));
  for (const [rule, text] of Object.entries(samples)) expect(await findSecrets(text)).toMatchObject([{ rule }]);
});

test.each([
  'postgres://postgres:postgres@db:5432/app',
  'mysql://root:changeme@localhost/app',
  'amqp://guest:guest@rabbit',
  'redis://:my_secret_password@cache',
  'postgres://shop:shop_dev@db',
  'postgres://app:${DB_PASSWORD:-local}@db',
  'postgres://app:$DB_PASSWORD@db',
  'f"postgres://{user}:{settings.password}@{host}"',
  'https://user:<your-token>@host https://user:********@host',
  'http://localhost:4873/@scope/name',
  `ghp_${'x'.repeat(36)}`,
  'OPENAI_API_KEY=sk-proj-your-own-key-goes-here-1234567890-abcdefgh',
  createJwt({ sub: 'ada', exp: 1_600_000_000 }),
  createJwt({ role: 'anon', iss: 'shop' }),
])('reports no finding in %s', async (text) => {
  expect(await findSecrets(text)).toEqual([]);
});

test.each(['$ecr3t9Kq', 'p@ss-Zq7hunter', 'Zq7(hunter)9', 'correcthorsebattery'])(
  'masks the whole URL password %s',
  async (password) => {
    expect(await maskSecrets(`redis://:${password}@cache:6379`)).toBe('redis://:[masked: url-password]@cache:6379');
  },
);
