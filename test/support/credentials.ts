// Fake credentials, assembled at runtime so that secret scanners do not flag this repository.
const generateChars = (length: number, alphabet = 'aB3dE5fG7hJ9kLmN') => alphabet.repeat(length).slice(0, length);
const join = (...parts: string[]) => parts.join('');
const generateHex = (length: number) => generateChars(length, '0a1b2c3d4e5f6789');
const pem = join('-----BEGIN RSA PRIV', 'ATE KEY-----\nMI', generateChars(200), '\n-----END RSA PRIV', 'ATE KEY-----');
const buildCredentialUrl = (scheme: string) => join(scheme, '://dbowner:', 'Zq7hunter9', '@db.example.org/main');

export const createGithubToken = (seed = 'a') => join('gh', 'p_', seed.padEnd(36, generateChars(36)));

/** One text for each pattern of each of secretlint's recommended rules and for URL passwords, with the file name it needs. */
export const CREDENTIALS: { rule: string; text: string; path?: string }[] = Object.entries({
  aws: [
    ...['AWS_SECRET_ACCESS_KEY', 'secretAccessKey', 'aws_secret_access_key'].map(
      (name) => `${name} = "${generateChars(40)}"`,
    ),
    ...['AK', 'AS'].map((prefix) => join(prefix, 'IA', generateChars(16, 'Q7R2'))),
  ],
  privatekey: [pem],
  npm: [join('np', 'm_', generateChars(36))],
  'url-password': 'https ftp mongodb+srv MySQL postgres postgresql+psycopg redis amqp'
    .split(' ')
    .map(buildCredentialUrl),
  slack: [
    ...['xoxb', 'xoxp', 'xapp', 'xoxa', 'xoxo', 'xoxr'].map((prefix) => join(prefix, '-1234-', generateChars(24))),
    ...['hooks.slack', 'HOOKS.SLACK'].map((host) =>
      join('https://', host, '.com/services/T01/B02/', generateChars(24)),
    ),
  ],
  sendgrid: [join('S', 'G.', generateChars(22), '.', generateChars(43))],
  shopify: ['shppa', 'shpca', 'shpat', 'shpss'].map((prefix) => join(prefix, '_', generateChars(32))),
  github: [
    ...['ghp', 'gho', 'ghu', 'ghs', 'ghr'].map((prefix) => join(prefix, '_', generateChars(36))),
    join('github_', 'pat_', generateChars(82)),
  ],
  gitlab: [join('gl', 'pat-', generateChars(20))],
  grafana: [join('gl', 'c_', generateChars(40, '+/aB')), join('gl', 'sa_', generateChars(32), '_', generateHex(8))],
  openai: [
    join('sk-', generateChars(20), 'T3Blb', 'kFJ', generateChars(20)),
    join('sk-proj-', generateChars(74), 'T3Blb', 'kFJ', generateChars(74)),
  ],
  anthropic: [join('sk-ant', '-api03-', generateChars(93), 'AA')],
  groq: [join('gs', 'k_', generateChars(52))],
  huggingface: [join('h', 'f_', generateChars(34, 'aBcD'))],
  linear: [join('lin_', 'api_', generateChars(40))],
  notion: [join('nt', 'n_', generateChars(11, '123'), generateChars(35))],
  '1password': [join('op', 's_', btoa(JSON.stringify({ email: 'a@example.org', secretKey: generateChars(90) })))],
  'hashicorp-vault': [
    join('hv', 's.', generateChars(95)),
    join('hv', 'b.-', generateChars(140)),
    join('hv', 'r.', generateChars(95)),
  ],
  vercel: ['vcp', 'vci', 'vca', 'vcr', 'vck'].map((prefix) => join(prefix, '_', generateChars(20))),
  databricks: [join('da', 'pi', generateHex(32))],
  docker: [join('dckr_', 'pat_', generateChars(27))],
  figma: [join('fi', 'gd_', generateChars(40))],
  stripe: ['sk_live', 'sk_test', 'rk_live', 'rk_test'].map((prefix) => join(prefix, '_', generateChars(24))),
  cloudflare: ['cfk', 'cfut', 'cfat'].map((prefix) => join(prefix, '_', generateChars(40), generateHex(8))),
  tailscale: ['api', 'auth', 'client', 'scim', 'webhook'].map((type) =>
    join('ts', 'key-', type, '-', generateChars(12), '-', generateChars(32)),
  ),
}).flatMap(([rule, texts]) => texts.map((text) => ({ rule, text })));

CREDENTIALS.push(
  { rule: 'npm', path: '.npmrc', text: join('//registry.example.org/:_auth', 'Token=', generateChars(30)) },
  { rule: 'npm', path: 'package.json', text: join('https://', generateHex(40), '.1:x-oauth', '-basic@github.com/a/b') },
  { rule: 'gcp', path: 'account.json', text: JSON.stringify({ private_key_id: '1', private_key: pem.slice(0, 40) }) },
);
