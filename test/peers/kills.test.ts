// The full crash test, with 260 kills. test/faults/kills.test.ts runs a fast subset.
import { test } from 'vitest';
import { evaluationScenario, scheduleScenario, workflowScenario } from '../faults/kills/automations.ts';
import { compactionScenario, relayScenario, runScenario } from '../faults/kills/conversations.ts';
import { applyScenario, editScenario, undoScenario, worktreeScenario } from '../faults/kills/files.ts';
import { expectCrashRecovery } from '../faults/kills/harness.ts';
import { backupScenario, restoreScenario } from '../faults/kills/state.ts';

test.each([
  [40, 'a run', runScenario],
  [30, 'edits', editScenario],
  [20, 'an undo', undoScenario],
  [20, 'an apply', applyScenario],
  [10, 'creating or discarding a worktree', worktreeScenario],
  [30, 'a relay delivery', relayScenario],
  [20, 'a compaction', compactionScenario],
  [20, 'a restore', restoreScenario],
  [10, 'a backup', backupScenario],
  [20, 'a workflow', workflowScenario],
  [20, 'a scheduled workflow', scheduleScenario],
  [20, 'an evaluation', evaluationScenario],
])('%i kills during %s cause no data loss, duplication or corruption', (killCount, _, scenario) =>
  expectCrashRecovery(scenario, killCount),
);
