import type { InferOutput } from 'valibot';
import type { Problem } from './errors.ts';
import type { Usage } from './model.ts';
import type { ThreadSettings } from './records.ts';
import type { evaluationSchema } from './schemas/evaluation.ts';
import type { scheduleSchema } from './schemas/schedule.ts';
import type { workflowSchema } from './schemas/workflow.ts';
import type { TrustRequest } from './trust.ts';
import type { Digest } from './waybill.ts';

export type Workflow = InferOutput<typeof workflowSchema>;
export type WorkflowStep = Workflow['steps'][number];
export type Schedule = InferOutput<typeof scheduleSchema>;
export type Evaluation = InferOutput<typeof evaluationSchema>;
export type EvaluationCase = Evaluation['cases'][number];

export type AutomationKind = 'workflow' | 'evaluation' | 'agent';

export const AUTOMATION_KIND_TITLES = { workflow: 'Workflow', evaluation: 'Evaluation', agent: 'Schedule' } as const;

/** An executable step: a workflow step, or one trial of an evaluation case. */
export type AutomationStep = Pick<WorkflowStep, 'id' | 'needs' | 'when' | 'if_contains' | 'may_fail'> & {
  retries: number;
  /** Whether the step may modify files. Two such steps never run concurrently. */
  edits: boolean;
} & (
    | { type: 'agent'; prompt: string; settings: ThreadSettings }
    | { type: 'approval'; prompt: string }
    | { type: 'verify'; command: string; asks: boolean }
    /** `case` is an index into the plan's `cases`, and `subject` names the agent and model being evaluated. */
    | { type: 'trial'; case: number; subject: string; settings: ThreadSettings }
  );

export type AutomationStepByType<Type extends AutomationStep['type']> = Extract<AutomationStep, { type: Type }>;

/** The snapshot of a definition that an automation run stores, so that later edits do not affect the run. */
export interface AutomationPlan {
  kind: AutomationKind;
  name: string;
  /** The digest of the definition and of every definition that it starts. */
  digest: Digest;
  steps: AutomationStep[];
  inputs: Record<string, string>;
  cases: EvaluationCase[];
  parallel: number;
  /** Whether its steps share one new worktree. */
  worktree: boolean;
  claims: TrustRequest[];
}

/** One execution of a plan. Its steps create ordinary runs, each in its own thread. */
export interface AutomationRun extends Pick<AutomationPlan, 'kind' | 'name' | 'digest'> {
  id: string;
  project: string;
  /**
   * The thread that owns its worktree, approvals and step outputs. The process that holds this thread's lease executes
   * the automation run.
   */
  thread: string;
  /** The schedule that started it. */
  schedule: string | null;
  status: 'running' | 'completed' | 'failed' | 'cancelled';
  approvals: 'wait' | 'deny';
  /** Whether its worktree contains changes, or did until the user discarded them. */
  edited: boolean;
  /** Whether its files passed verification as they were at its end. Absent if there was nothing to verify. */
  verified?: boolean;
  /** The git tree of its worktree when a verify command last passed. */
  verified_tree?: string;
  notices: Problem[];
  error: Problem | null;
  created_at: number;
  ended_at: number | null;
}

export interface CheckResult {
  /** What was expected, such as `reply contains "42"`. */
  what: string;
  passed: boolean;
  /** The actual value, if it differs from the expected one. */
  found?: string;
}

export interface StepState {
  status: 'pending' | 'running' | 'waiting' | 'completed' | 'failed' | 'skipped' | 'cancelled';
  /** The number of attempts that failed, and of attempts whose process exited. */
  failures: number;
  interruptions: number;
  thread: string | null;
  /** The run of the latest attempt, and whether that attempt's result has yet to be evaluated. */
  run: string | null;
  open: boolean;
  /** The last run of this step whose verify command failed. The next attempt gets its output, also after a resume. */
  failed_run?: string;
  /** The approval that it waits for. */
  approval: string | null;
  /** The digest of its reply or command output, which is stored as a body of the automation run's thread. */
  output: Digest | null;
  /** Non-fatal problems, such as an omission or a truncated output of an earlier step. */
  warnings: string[];
  checks: CheckResult[];
  usage: Usage;
  error: Problem | null;
  started_at: number | null;
  ended_at: number | null;
}

/**
 * `waiting` means that an approval is pending. `interrupted` means that the owning process exited; the run can be
 * resumed.
 */
export type AutomationSummary = Omit<AutomationRun, 'status'> & {
  status: AutomationRun['status'] | 'waiting' | 'interrupted';
};

export type StepView = Pick<AutomationStep, 'id' | 'type' | 'needs'> &
  StepState & { label: string; subject: string | null };

/** The evaluation result of one agent and model. A total is null unless every trial reported it. */
export interface EvaluationScore {
  subject: string;
  passed: number;
  tried: number;
  /** The trials that ended without a result, as in a provider's outage. They are not in `tried`. */
  unscored: number;
  /** Whether every trial in `tried` only checked a waybill, so that the score says nothing about the model. */
  waybill_only: boolean;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

export interface AutomationReport extends AutomationSummary {
  inputs: Record<string, string>;
  /** The directory that contains its edits. */
  worktree: string | null;
  steps: StepView[];
  usage: Usage;
  scores: EvaluationScore[];
}

/** A schedule that the user has enabled, with its timing settings at that time. */
export interface EnabledSchedule extends Pick<Schedule, 'cron' | 'timezone' | 'overlap' | 'missed'> {
  project: string;
  id: string;
  digest: Digest;
  /** Every due time up to this timestamp has been processed. */
  through: number;
  /** Firings up to this timestamp are excluded from the Inbox. */
  dismissed: number;
  /** The digest of the schedule's file when it was enabled, or when its change was dismissed from the Inbox. */
  source_digest?: Digest;
}

export interface ScheduleFiring {
  schedule: string;
  due: number;
  /** `missed` covers every due time from `due` up to the next firing. */
  outcome: 'started' | 'overlap' | 'missed' | 'refused';
  run: string | null;
  problem: Problem | null;
}

/** A file in one of the definition directories. `problem` is set if the file is invalid. */
export interface DefinitionEntry {
  id: string;
  path: string;
  description: string | null;
  problem: Problem | null;
}

export interface WorkflowEntry extends DefinitionEntry {
  inputs: Workflow['inputs'];
  steps: Pick<AutomationStep, 'id' | 'type' | 'needs'>[];
}

export interface EvaluationEntry extends DefinitionEntry {
  cases: number;
}

export interface ScheduleEntry extends DefinitionEntry {
  /** `changed` means that it was enabled, but it or a definition that it starts has been modified since. */
  state: 'enabled' | 'disabled' | 'changed';
  /** The digest that would be recorded if the schedule were enabled now. */
  digest: Digest | null;
  timing: Pick<Schedule, 'cron' | 'timezone' | 'overlap' | 'missed'> | null;
  start: Schedule['start'] | null;
  /** The next due times. The schedule fires at them only while it is enabled. */
  next: number[];
  firings: (ScheduleFiring & { status: AutomationSummary['status'] | null })[];
}

/** A failed automation run, or a schedule that could not start one. */
export interface AutomationFailure {
  /** The ID of the automation run or of the schedule. */
  id: string;
  kind: AutomationKind | 'schedule';
  name: string;
  thread: string | null;
  problem: Problem;
  at: number;
}
