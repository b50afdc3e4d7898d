import * as v from 'valibot';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { createTableSchema } from '../contracts/schemas/fields.ts';
import { listAgents, loadAgent } from './agents.ts';
import { listDefinitions } from './definitions.ts';

const VALID_AGENT_TOML = `\uFEFFmode = "read"\r\npins = ['.\\src\\a.ts:1-9']\r\n`;

test('reports an invalid file and still loads the others', async () => {
  const { root, bytes } = createTestDirectory({
    '.waybill/agents/bad.toml': '[limits]\nstep = 3',
    '.waybill/agents/good.toml': VALID_AGENT_TOML,
    '.waybill/agents/sly.toml': 'base_url = "http://elsewhere"',
    '.waybill/agents/notes.txt': '',
  });
  expect(await listAgents(root)).toMatchObject([
    {
      id: 'bad',
      problem: { message: '.waybill/agents/bad.toml:2: limits.step is not a known key; the nearest is steps.' },
    },
    {
      path: '.waybill/agents/good.toml',
      text: bytes('.waybill/agents/good.toml').toString(),
      value: { id: 'good', mode: 'read', history: 'full', pins: ['src/a.ts:1-9'], skills: [], limits: {} },
    },
    { id: 'sly', problem: { message: expect.stringContaining('cannot be set in a project') } },
  ]);
  await expect(loadAgent(root, 'bad')).rejects.toMatchObject({ kind: 'usage' });
});

test('an ID cannot resolve outside its definition directory', async () => {
  const { root, path } = createTestDirectory({
    '.waybill/agents/good.toml': VALID_AGENT_TOML,
    '.waybill/other.toml': VALID_AGENT_TOML,
  });
  expect(await loadAgent(root, 'good')).toMatchObject({ id: 'good' });
  for (const id of ['../other', '..\\other', path('.waybill/other'), '', 'absent'])
    expect(await loadAgent(root, id)).toBeNull();
});

test('reports a custom validation error like a schema error', async () => {
  const { root } = createTestDirectory({ '.waybill/things/a.toml': '\nsize = 3' });
  const definitions = await listDefinitions(root, {
    directory: 'things',
    loadSchema: async () => createTableSchema({ size: v.number() }),
    validate: ({ size }) => (size % 2 ? { key: ['size'], cause: 'must be even' } : undefined),
  });
  expect(definitions).toMatchObject([{ problem: { message: '.waybill/things/a.toml:2: size must be even.' } }]);
});
