// Crash scenarios for commands that change a conversation.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createToolCall } from '../../agent/support.ts';
import { countOccurrences } from '../../support/app.ts';
import type { CrashScenario } from './harness.ts';
import type { CrashFixture } from './fixture.ts';

const FILES = { 'plan.md': 'PINNED-BODY\n', 'other.md': 'Another file.\n' };

const startThread = async (fixture: CrashFixture): Promise<string> =>
  (await fixture.succeed('run', 'Start.', '--pin', 'plan.md')).thread;

const listRunsByPrompt = (fixture: CrashFixture, thread: string, prompt: string) =>
  fixture.inspect(({ runs }) => runs.list(thread).filter((run) => run.prompt === prompt));

/** A multi-step run whose shell command leaves a background process. */
export const runScenario: CrashScenario = {
  files: FILES,
  async setUp(fixture) {
    const thread = await startThread(fixture);
    const acknowledged = ['Start.'];
    return (roundIndex) => {
      const [prompt, log] = [`<prompt ${roundIndex}>`, join(fixture.aside, `log-${roundIndex}`)];
      const replyTexts = ['first', 'second', 'third'].map((step) => `<${step} ${roundIndex}>`);
      const command = `sh -c 'sleep 600; :' '${log}' & echo ran >> '${log}'; sleep 0.05`;
      fixture.script(
        {
          text: replyTexts[0],
          reasoning: 'Hm.',
          calls: [createToolCall('read', { path: 'other.md' }), createToolCall('list', {})],
        },
        { text: replyTexts[1], calls: [createToolCall('shell', { command })] },
        { text: replyTexts[2] },
      );
      return {
        args: ['run', prompt, '--thread', thread, '--mode', 'auto'],
        async check(stdout) {
          const wasSent = fixture.model.requests.some((request) => request.text.includes(prompt));
          acknowledged.push(
            ...(wasSent ? [prompt] : []),
            ...replyTexts.filter((replyText) => stdout.includes(replyText)),
          );
          const { text } = await fixture.goOn(thread);
          expect([...acknowledged, 'PINNED-BODY'].filter((part) => countOccurrences(text, part) !== 1)).toEqual([]);
          expect([prompt, ...replyTexts].filter((part) => countOccurrences(text, part) > 1)).toEqual([]);
          const initialRequests = fixture.model.requests.filter((request) =>
            request.messages.at(-1)?.text.endsWith(prompt),
          );
          expect(initialRequests.length).toBeLessThanOrEqual(1);
          if (existsSync(log)) expect(['', 'ran\n']).toContain(readFileSync(log, 'utf8'));
        },
      };
    };
  },
};

/** The sender repeats its command, as a script would after receiving no response. */
export const relayScenario: CrashScenario = {
  files: FILES,
  async setUp(fixture) {
    const thread = await startThread(fixture);
    return (roundIndex) => {
      const text = `<relayed ${roundIndex}>`;
      const revision = fixture.inspect(({ threads }) => threads.require(thread).revision);
      const expiry = new Date(Date.now() + 3_600_000).toISOString();
      const guards = [
        `--expected-revision=${revision}`,
        `--idempotency-key=key-${roundIndex}`,
        `--expires-at=${expiry}`,
      ];
      const args = ['thread', 'send', thread, '--text', text, ...guards];
      return {
        args,
        async check() {
          const receipt = (await fixture.spawn([...args, '--json']).done).json;
          const runs = listRunsByPrompt(fixture, thread, text);
          expect(runs).toMatchObject([{ id: receipt.run, status: expect.stringMatching(/^(completed|interrupted)$/) }]);
          expect(fixture.model.requests.filter((request) => request.text.includes(text)).length).toBeLessThanOrEqual(1);
          // A run killed before its first step keeps the message for a retry.
          const hasStarted = fixture.inspect(({ messages }) => messages.listByRun(receipt.run).length > 0);
          if (!hasStarted) await fixture.succeed('thread', 'retry', thread);
          expect(countOccurrences((await fixture.goOn(thread)).text, text)).toBe(1);
        },
      };
    };
  },
};

/** The next request contains either the conversation history or its summary. */
export const compactionScenario: CrashScenario = {
  files: FILES,
  async setUp(fixture) {
    const thread = await startThread(fixture);
    let latestPrompt = 'Start.';
    return (roundIndex) => {
      const summary = `<summary ${roundIndex}>`;
      fixture.script({ text: summary });
      return {
        args: ['thread', 'compact', thread, '--json'],
        async check(stdout) {
          // A compaction that was only queued runs before the next message.
          if (fixture.inspect(({ runs }) => runs.listUnfinished(thread)[0]?.status === 'queued'))
            fixture.script({ text: summary });
          const { text, messages } = await fixture.goOn(thread);
          expect([
            countOccurrences(text, summary) + countOccurrences(text, latestPrompt),
            countOccurrences(text, 'PINNED-BODY'),
          ]).toEqual([1, 1]);
          if (stdout) expect(text).toContain(summary);
          latestPrompt = /Go on \(\d+\)\.$/.exec(messages.at(-1)!.text)![0];
        },
      };
    };
  },
};
