// A fast subset of the crash tests in test/peers/kills.test.ts.
import { test } from 'vitest';
import { scheduleScenario } from './kills/automations.ts';
import { relayScenario, runScenario } from './kills/conversations.ts';
import { editScenario } from './kills/files.ts';
import { expectCrashRecovery } from './kills/harness.ts';
import { restoreScenario } from './kills/state.ts';

test.each([
  [2, 'a run', runScenario],
  [2, 'edits', editScenario],
  [1, 'a relay delivery', relayScenario],
  [1, 'a restore', restoreScenario],
  [2, 'a scheduled workflow', scheduleScenario],
])('%i kills during %s cause no data loss, duplication or corruption', (killCount, _, scenario) =>
  expectCrashRecovery(scenario, killCount),
);
