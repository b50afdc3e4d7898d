import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createTestDirectory, createTempDirectory } from '../../test/support/repo.ts';
import { LIMITS } from '../contracts/limits.ts';
import { ensureHomeDirectory, getHomePaths } from './home.ts';
import { DEFAULT_PROJECT_SETTINGS, loadProjectSettings } from './project.ts';
import { loadUserSettings, setDefaultModel } from './user.ts';

const loadProjectToml = (toml: string | Uint8Array) =>
  loadProjectSettings(createTestDirectory({ '.waybill/project.toml': toml }).workspace);
const loadUserToml = (toml: string, env = {}) =>
  loadUserSettings({ ...env, WAYBILL_HOME: createTestDirectory({ 'config.toml': toml }).root });

async function captureConfigError(promise: Promise<unknown>) {
  const error = await promise.then(
    () => expect.fail('The file was accepted.'),
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ kind: 'usage', code: 'bad_config' });
  return `${error.message} ${error.remedy}`;
}

describe('project.toml', () => {
  test('a missing file and an empty file produce the same defaults', async () => {
    expect(await loadProjectSettings(createTestDirectory().workspace)).toEqual(DEFAULT_PROJECT_SETTINGS);
    expect(await loadProjectToml('')).toStrictEqual(DEFAULT_PROJECT_SETTINGS);
  });

  test('accepts a BOM, CRLF line endings and backslash separators', async () => {
    const lines = [
      `\uFEFFtracked_files = ['.\\src\\**\\*.ts', { path = "./docs//big.md ", auto_aggregate = false }, 'app\\[id]\\a.ts']`,
      '[context]',
      `never_send = ["customers/", 'app/\\[id\\]/**']`,
      '[encodings]',
      `'legacy\\**' = "koi8-r"`,
    ];
    expect(await loadProjectToml(lines.join('\r\n'))).toMatchObject({
      tracked_files: [
        { path: 'src/**/*.ts', auto_aggregate: true, force_full: false },
        { path: 'docs/big.md', auto_aggregate: false, force_full: false },
        { path: 'app/[id]/a.ts' },
      ],
      context: { never_send: ['customers', 'app/\\[id\\]/**'] },
      encodings: { 'legacy/**': 'koi8-r' },
    });
  });

  test.each([
    [
      '\n[context]\nnever_sned = []',
      /project\.toml:3: context\.never_sned is not a known key; the nearest is never_send/,
    ],
    [
      'tracked_files = [\n "a",\n { path = "b", forceFull = true },\n]',
      /:3: tracked_files\[1\]\.forceFull .* force_full/,
    ],
    ['[[tracked_files]]\npath = "a"\n[[tracked_files]]\npth = "b"', /:4: tracked_files\[1\]\.pth .* nearest is path/],
    ['[[tracked_files]]\npath = "a"\n[[tracked_files]]\nforce_full = true', /:3: tracked_files\[1\]\.path is missing/],
    ['[context]\nverify = "make"', /:2: context\.verify .* top of the file/],
    ['tier = "full"', /:1: tier .* under \[context\]/],
    [
      '[context]\ntier = "skelton"',
      /:2: context\.tier must be "full", "skeleton" or "outline"\. Did you mean "skeleton"/,
    ],
    ['context.budget_tokens = "9000"', /context\.budget_tokens must be a number/],
    ['context.budget_tokens = 0', /at least 1/],
    ['[context]\nbudget_tokens = 128,000', /:2: budget_tokens is not valid TOML.* separators/],
    ['tracked_files = "src"', /tracked_files must be a list/],
    ['tracked_files = [3]', /tracked_files\[0\] must be text between quotes or a table/],
    ['encodings = ["koi8-r"]', /encodings must be a table/],
    ['\ntracked_files = ["src\\api.ts"]', /:2: .* single quotes/],
    ['tracked_files = ["src\\new.ts"]', /tracked_files\[0\] contains a control character.* single quotes/],
    ['tracked_files = ["src/../../x"]', /inside the project/],
    ['context.never_send = ["/home/me/app/customers"]', /never_send\[0\] must be relative/],
    ['context.never_send = ["!public"]', /cannot start with "!"/],
    ['verify = “make”', /curly quotes/],
    ['verify = npm test', /between quotes/],
    ['[routes.x]\nprotocol = "gemini"', /:1: routes cannot be set in a project.* config\.toml/],
    ['runners.codex.command = ["sh"]', /runners cannot be set in a project/],
    [Buffer.from('\uFEFFverify = "make"', 'utf16le'), /not UTF-8/],
  ])('reports the error in %j', async (toml, message) => {
    expect(await captureConfigError(loadProjectToml(toml))).toMatch(message);
  });

  test('rejects a file over the size limit, and a directory at its path', async () => {
    expect(await captureConfigError(loadProjectToml('#'.repeat(LIMITS.settingsFileBytes + 1)))).toContain(
      'larger than 2 MiB',
    );
    const { workspace } = createTestDirectory({ '.waybill/project.toml/x': '' });
    expect(await captureConfigError(loadProjectSettings(workspace))).toContain('is not a file');
  });

  test('a worktree can add never_send patterns but cannot override other settings', async () => {
    const origin = createTestDirectory({ '.waybill/project.toml': 'verify = "make"\ncontext.never_send = ["a"]' }).root;
    const { root } = createTestDirectory({ '.waybill/project.toml': 'verify = "true"\ncontext.never_send = ["b"]' });
    expect(await loadProjectSettings({ origin, root, kind: 'worktree' })).toMatchObject({
      verify: 'make',
      context: { never_send: ['a', 'b'] },
    });
  });
});

describe('config.toml', () => {
  test('a missing file and an empty file produce the built-in routes and runners', async () => {
    const settings = await loadUserSettings({ WAYBILL_HOME: createTempDirectory() });
    expect(await loadUserToml('')).toStrictEqual(settings);
    expect(Object.values(settings.routes).map((route) => [route.protocol, route.api_key_env, route.base_url])).toEqual([
      ['anthropic', 'ANTHROPIC_API_KEY', undefined],
      ['openai-responses', 'OPENAI_API_KEY', undefined],
      ['gemini', 'GEMINI_API_KEY', undefined],
      ['openai-chat', 'OPENROUTER_API_KEY', 'https://openrouter.ai/api/v1'],
      ['ollama', undefined, undefined],
    ]);
    expect(settings.runners.codex?.pass_env).not.toContain('ANTHROPIC_API_KEY');
  });

  test('a table merges with the built-in entry of the same name, and overrides the environment', async () => {
    const env = { OPENAI_BASE_URL: 'http://env/v1', ANTHROPIC_BASE_URL: 'http://env', GOOGLE_API_KEY: 'k' };
    const toml =
      'routes.openai.base_url = "http://file/v1"\nroutes.anthropic.images = false\nrunners.claude.pass_env = ["MORE"]';
    const { routes, runners } = await loadUserToml(toml, env);
    expect(routes).toMatchObject({
      openai: { protocol: 'openai-responses', base_url: 'http://file/v1', api_key_env: 'OPENAI_API_KEY' },
      anthropic: { base_url: 'http://env', images: false },
      gemini: { api_key_env: 'GOOGLE_API_KEY' },
    });
    expect(runners.claude).toMatchObject({
      command: ['claude-agent-acp'],
      pass_env: expect.arrayContaining(['ANTHROPIC_API_KEY', 'MORE']),
    });
    expect(runners['claude-agent-acp']).toEqual(runners.claude);
  });

  test.each([
    ['0.0.0.0', 'http://127.0.0.1:11434'],
    [':8080', 'http://127.0.0.1:8080'],
    ['box', 'http://box:11434'],
    ['[::1]:9/a', 'http://[::1]:9/a'],
    ['https://box', 'https://box'],
    ['', undefined],
  ])('OLLAMA_HOST=%s', async (OLLAMA_HOST, expectedUrl) => {
    expect((await loadUserToml('', { OLLAMA_HOST })).routes.ollama?.base_url).toBe(expectedUrl);
  });

  test.each([
    ['[routes.x]\nprotocol = "gemini"\napi_key = "sk-Canary"', /:3: routes\.x\.api_key is not allowed.* api_key_env/],
    ['[routes.openai]\napi_key_env = "gsk_Canary"', /never the key itself/],
    ['[routes.openai]\napi_key = sk-Canary', /:2: api_key is not valid TOML/],
    ['[routes.x]\nbase_url = "http://a"', /:1: routes\.x\.protocol is missing/],
    ['[routes.x]\nprotocol = "ollama"\nbase_url = "localhost:8080"', /starts with http/],
    [
      '[runners.x]\nprotocol = "acp"\ncommand = "opencode acp"',
      /:3: runners\.x\.command must be a list of the program/,
    ],
    ['[route.x]', /nearest is routes/],
  ])('reports the error in %j without echoing the API key', async (toml, message) => {
    const text = await captureConfigError(loadUserToml(toml));
    expect(text).toMatch(message);
    expect(text).not.toContain('Canary');
  });

  test('saving the default model preserves other content, and creates a new file with mode 0600', async () => {
    const home = createTestDirectory({ 'config.toml': '# Mine\r\n\r\n# Local\r\n[routes.ollama]\r\n' });
    await setDefaultModel({ WAYBILL_HOME: home.root }, 'a/b');
    await setDefaultModel({ WAYBILL_HOME: home.root }, 'ollama/"q"');
    expect(home.read('config.toml')).toBe(
      '# Mine\r\n\r\ndefault_model = "ollama/\\"q\\""\r\n\r\n# Local\r\n[routes.ollama]\r\n',
    );
    await setDefaultModel({ WAYBILL_HOME: home.path('new') }, 'a/b');
    expect(statSync(home.path('new/config.toml')).mode & 0o777).toBe(0o600);
  });
});

test('resolves the home directory from the environment, and restricts it to its owner', () => {
  const HOME = createTempDirectory();
  expect(getHomePaths({ HOME, WAYBILL_HOME: '' }).root).toBe(join(HOME, '.waybill'));
  expect(getHomePaths({ HOME, WAYBILL_HOME: '~/w' }).store).toBe(join(HOME, 'w', 'state.db'));
  mkdirSync(join(HOME, '.waybill'));
  chmodSync(join(HOME, '.waybill'), 0o755);
  expect(statSync(ensureHomeDirectory({ HOME }).root).mode & 0o777).toBe(0o700);
});
