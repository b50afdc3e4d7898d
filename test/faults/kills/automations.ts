// Crash scenarios for commands that run automations. A scheduler tick resumes any run that they leave unfinished.
import { join } from 'node:path';
import { expect } from 'vitest';
import { buildAutomationReport } from '../../../src/automation/report.ts';
import { openStore } from '../../../src/store/store.ts';
import { createDefinitionFile, createReadStep, createWriteReply } from '../../automation/support.ts';
import { countOccurrences } from '../../support/app.ts';
import type { ReceivedRequest, ScriptedReply } from '../../support/model/server.ts';
import type { CrashScenario } from './harness.ts';
import { listDirectoryNames, type CrashFixture } from './fixture.ts';

const VERIFY_COMMAND = 'test -f ready.bin && test -f made.txt';
const createWorkflowDefinition = (verifyCommand: string) => ({
  steps: [
    createReadStep('edit', { mode: 'edit' }),
    createReadStep('left', { needs: ['edit'], prompt: 'DO-left {{steps.edit}}' }),
    createReadStep('right', { needs: ['edit'] }),
    { id: 'check', type: 'verify', mode: 'auto', needs: ['left', 'right'], command: verifyCommand },
  ],
});
const FILES = {
  '.gitignore': '*.bin\n',
  '.waybill/project.toml': 'setup = "sleep 0.02; echo > ready.bin"\n',
  ...createDefinitionFile('workflows/w', createWorkflowDefinition(VERIFY_COMMAND)),
  // This workflow leaves no changes, so its worktree is removed when it ends.
  ...createDefinitionFile('workflows/tidy', createWorkflowDefinition('test -f ready.bin && rm -f made.txt')),
  ...createDefinitionFile('schedules/s', {
    cron: '@yearly',
    timezone: 'UTC',
    start: { type: 'workflow', name: 'tidy' },
  }),
  ...createDefinitionFile('evaluations/e', {
    mode: 'auto',
    repeat: 2,
    cases: [{ id: 'edit', prompt: 'DO-edit', reply: { contains: ['SAID'] }, command: { run: VERIFY_COMMAND } }],
  }),
};

function createReply({ text, messages }: ReceivedRequest): ScriptedReply {
  if (!text.includes('DO-edit')) return { text: 'ok' };
  return messages.at(-1)!.role === 'tool' ? { text: 'SAID-BY-EDIT' } : createWriteReply('made.txt', 'Made.\n');
}

function listAutomationReports(fixture: CrashFixture) {
  return fixture.inspect((store) =>
    store.projects
      .list()
      .flatMap(({ id }) => store.automations.list(id, 1000))
      .map((run) => buildAutomationReport(store, run)),
  );
}

/**
 * Creates a scenario that kills the command `args`. `minRunCount` is the minimum number of automation runs that a round
 * must have created by its end: a command may be killed before it creates its run.
 */
function createAutomationScenario(
  args: string[],
  minRunCount: number,
  prepare?: (fixture: CrashFixture) => Promise<void>,
): CrashScenario {
  return {
    files: FILES,
    async setUp(fixture) {
      await fixture.succeed('trust', '--yes');
      return async () => {
        await prepare?.(fixture);
        fixture.model.reply(...Array.from({ length: 20 }, () => createReply));
        const [previousRunCount, previousRequestCount] = [
          listAutomationReports(fixture).length,
          fixture.model.requests.length,
        ];
        const listNewRuns = () => listAutomationReports(fixture).toReversed().slice(previousRunCount);
        return {
          args,
          async check() {
            const completedSteps = listNewRuns().flatMap(({ steps }) =>
              steps.filter(({ status }) => status === 'completed'),
            );
            await fixture.spawn(['schedule', 'tick']).done;
            const runs = listNewRuns();
            expect([minRunCount, 1]).toContain(runs.length);
            for (const { status, steps, thread, kind, name } of runs) {
              expect([status, ...steps.flatMap(({ error }) => error ?? [])]).toEqual(['completed']);
              expect(steps).toEqual(expect.arrayContaining(completedSteps));
              const completedRunsByStep = fixture.inspect((store) =>
                steps.map((step) => store.runs.list(step.thread ?? '').filter((run) => run.status === 'completed')),
              );
              expect(completedRunsByStep.map(({ length }) => length)).toEqual(
                steps.map(({ type }) => Number(type !== 'verify')),
              );
              if (kind === 'evaluation') continue;
              const { text } = fixture.model.requests
                .slice(previousRequestCount)
                .findLast((request) => request.text.includes('DO-left'))!;
              expect(countOccurrences(text, 'SAID-BY-EDIT')).toBe(1);
              if (name === 'tidy') continue;
              expect(await fixture.succeed('thread', 'diff', thread)).toMatchObject({ files: [{ path: 'made.txt' }] });
              await fixture.succeed('thread', 'discard', thread, '--yes');
            }
            if (runs.length > 0) expect(listDirectoryNames(join(fixture.home, 'worktrees'))).toEqual([]);
          },
        };
      };
    },
  };
}

export const workflowScenario = createAutomationScenario(['workflow', 'run', 'w'], 0);
export const evaluationScenario = createAutomationScenario(['eval', 'run', 'e'], 0);

/** Each round resets the schedule's `through` timestamp to 0, so that its yearly occurrence is due. */
export const scheduleScenario = createAutomationScenario(['schedule', 'tick'], 1, async (fixture) => {
  await fixture.succeed('schedule', 'enable', 's');
  const { schedules, db } = openStore(join(fixture.home, 'state.db'));
  schedules.set({ ...schedules.listEnabled()[0]!, through: 0 });
  db.close();
});
