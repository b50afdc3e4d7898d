// Kills Waybill while a real agent is executing a run.
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { type CrashScenario, expectCrashRecovery } from '../../faults/kills/harness.ts';
import type { CrashFixture } from '../../faults/kills/fixture.ts';
import { countOccurrences } from '../../support/app.ts';
import { type AgentName, createAgentSetup, isTurnRequest } from '../agent-setups.ts';
import { createShellCall } from '../agents.ts';

/** Configures the agent as a runner, started through a symlink in the fixture so that leaked processes are detected. */
function addRunner(fixture: CrashFixture, name: AgentName) {
  const { program, args, env, home } = createAgentSetup(name, fixture.model);
  const directory = join(fixture.aside, 'agent');
  for (const [path, text] of Object.entries({ ...home, 'tmp/keep': '' })) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  const link = join(directory, basename(program));
  symlinkSync(program, link);
  const variables = Object.entries({ ...env, HOME: directory, TMPDIR: join(directory, 'tmp') }).map((pair) =>
    pair.join('='),
  );
  const command = JSON.stringify(['env', ...variables, link, ...args]);
  appendFileSync(join(fixture.home, 'config.toml'), `[runners.${name}]\ncommand = ${command}\n`);
}

/**
 * Creates a scenario that alternates runs and relay deliveries, each with a changed pin. A relay sender repeats its
 * command.
 */
const createScenario = (name: AgentName): CrashScenario => ({
  files: { 'plan.md': 'PINNED-BODY\n', 'count.md': 'Round 0.\n' },
  async setUp(fixture) {
    addRunner(fixture, name);
    const { thread } = await fixture.succeed('run', 'Start.', '--agent', name, '--pin', 'plan.md', '--pin', 'count.md');
    await fixture.succeed('run', '/mode auto', '--thread', thread);
    await fixture.goOn(thread);
    const stored: string[] = [];
    return async (roundIndex) => {
      const [text, log] = [`<message ${roundIndex}>`, join(fixture.aside, `log-${roundIndex}`)];
      fixture.repo.write({ 'count.md': `<round ${roundIndex}>\n` });
      fixture.script({ calls: [createShellCall(name, `echo ran >> '${log}'`)] });
      const { revision } = await fixture.succeed('thread', 'status', thread);
      const expiry = new Date(Date.now() + 3_600_000).toISOString();
      const guards = [`--expected-revision=${revision}`, `--idempotency-key=${roundIndex}`, `--expires-at=${expiry}`];
      const isRelayed = roundIndex % 2 === 1;
      const args = isRelayed
        ? ['thread', 'send', thread, '--text', text, ...guards]
        : ['run', text, '--thread', thread];
      return {
        args,
        async check() {
          if (isRelayed) await fixture.spawn(args).done;
          await fixture.goOn(thread);
          const messages = fixture.inspect((store) => store.messages.listActive(thread));
          if (messages.some((message) => message.role === 'user' && message.text === text)) stored.push(text);
          const request = fixture.model.requests.findLast(isTurnRequest)!;
          const expected = [...stored, 'PINNED-BODY', `<round ${roundIndex}>`];
          expect(expected.filter((part) => countOccurrences(request.text, part) !== 1)).toEqual([]);
          if (existsSync(log)) expect(['', 'ran\n']).toContain(readFileSync(log, 'utf8'));
        },
      };
    };
  },
});

test.each([
  [10, 'codex'],
  [2, 'claude'],
] as const)('%i kills during runs and relay deliveries on %s cause no data loss or duplication', (killCount, name) =>
  expectCrashRecovery(createScenario(name), killCount),
);
