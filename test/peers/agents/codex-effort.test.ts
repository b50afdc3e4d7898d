import { expect, test } from 'vitest';
import { createAgentTestApp } from '../agents.ts';

test("a run's effort reaches Codex's model, and the next run without one has Codex's default again", async () => {
  const testApp = await createAgentTestApp('codex');
  const settings = { model: 'gpt-5.5' };
  await testApp.say('one', { settings });
  await testApp.say('two', { settings: { effort: 'high' } });
  await testApp.say('three');
  const { evidence } = await testApp.say('four', { settings: { effort: 'max' } });
  await testApp.restart();
  await testApp.say('five');

  const efforts = testApp.turns().map(({ body }) => body.reasoning?.effort);
  expect(efforts).toEqual(['medium', 'high', 'medium', 'xhigh', 'medium']);
  expect(evidence.notices).toMatchObject([{ code: 'effort_ignored' }]);
});

test('Codex with only an API key variable is refused with the command that signs it in', async () => {
  const testApp = await createAgentTestApp('codex', {
    adjust(setup) {
      setup.env = { OPENAI_API_KEY: 'dummy-key-0002' };
      setup.home['.codex/config.toml'] = setup.home['.codex/config.toml']!.replace(/^model_provider = .*$/m, '');
    },
  });
  await expect(testApp.say('one')).rejects.toMatchObject({
    code: 'signed_out',
    remedy: expect.stringContaining('printenv OPENAI_API_KEY | codex login --with-api-key'),
  });
});
