import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { createOperationError, type Problem, type WaybillError } from '../contracts/errors.ts';
import type { ToolResult } from '../contracts/messages.ts';
import type { ToolSpec } from '../contracts/model.ts';
import type { ApprovalRequest, RunHost } from '../contracts/runner.ts';
import { coerceArguments } from './coerce-arguments.ts';

export interface ToolContext {
  host: RunHost;
  /** The model's context window in tokens, or null if unknown. */
  window: number | null;
}

export interface Tool<Context = ToolContext> extends ToolSpec {
  /**
   * Concurrency of the tool. `none`: it may run concurrently with adjacent calls. `history`: it has no side effects,
   * but its result depends on earlier results. If unset, the tool runs exclusively.
   */
  needs?: 'none' | 'history';
  /** Set if its results are already within the output limits, so they must not be truncated again. */
  isOutputBounded?: true;
  /** A thrown `WaybillError` becomes a failed result that is sent to the model. */
  run(input: object, context: Context): Promise<ToolResult>;
}

/** The only tool error code that ends the run. */
export const APPROVAL_NEEDED = 'approval_needed';

/**
 * Creates a tool. `definition.input` provides both the JSON Schema sent to the model and the validation of the
 * arguments.
 */
export function defineTool<Entries extends v.ObjectEntries, Context = ToolContext>(
  definition: Pick<Tool, 'name' | 'description' | 'needs' | 'isOutputBounded'> & {
    input: Entries;
    run(input: v.InferOutput<v.ObjectSchema<Entries, undefined>>, context: Context): Promise<ToolResult>;
  },
): Tool<Context> {
  const { input: entries, run, ...spec } = definition;
  const schema = v.object(entries);
  const { $schema: _, ...parameters } = toJsonSchema(schema);
  return {
    ...spec,
    parameters: parameters as ToolSpec['parameters'],
    async run(input, context) {
      const providedArguments = coerceArguments(input, parameters as ToolSpec['parameters']);
      const parsed = v.safeParse(schema, providedArguments);
      // Rejects unknown keys: a misspelled option would otherwise be ignored and change what the call does.
      const problems = Object.keys(providedArguments)
        .filter((key) => !Object.hasOwn(entries, key))
        .map((key) => `${key} is unknown`)
        .concat(parsed.issues?.map(formatIssue) ?? []);
      if (parsed.success && problems.length === 0) return run(parsed.output, context);
      throw createOperationError(
        'bad_arguments',
        `${problems.join('; ')}.`,
        `${spec.name} takes: ${Object.keys(entries).join(', ')}.`,
      );
    },
  };
}

export function withDescription<S extends v.GenericSchema>(schema: S, description: string): S {
  return v.pipe(schema, v.description(description)) as unknown as S;
}

export const positiveInteger = v.pipe(v.number(), v.integer(), v.minValue(1));

export function createSuccessResult(text: string): ToolResult {
  return { text, failed: false };
}

export function problemToError({ code, message, remedy }: Problem): WaybillError {
  return createOperationError(code, message, remedy);
}

/** Requests approval for `request`, and throws unless it is approved. */
export async function requireApproval(host: Pick<RunHost, 'run' | 'approve'>, request: ApprovalRequest): Promise<void> {
  let reason: string | undefined;
  const decision = await host.approve({ ...request, onDenialReason: (text) => (reason = text) });
  if (decision === 'approved') return;
  if (reason) throw createOperationError('denied', `The user denied this. Nothing was done. The user says: ${reason}`);
  if (decision === 'denied')
    throw createOperationError('denied', 'The user denied this. Nothing was done. Do not try it another way.');
  if (decision === 'forbidden') {
    throw createOperationError(
      'forbidden',
      'Mode read does not allow this. Nothing was done. Tell the user what you would do.',
    );
  }
  throw createApprovalNeededError(request);
}

export function createApprovalNeededError(request: ApprovalRequest): WaybillError {
  return createOperationError(
    APPROVAL_NEEDED,
    `Nobody could be asked to approve: ${request.title}`,
    getApprovalRemedy(request),
  );
}

function getApprovalRemedy({ kind, always, access }: ApprovalRequest): string {
  if (access === 'write') return 'Run with --mode edit, or add the command to allow_commands in config.toml.';
  if (always || access === 'unsandboxed')
    return 'No mode allows this without asking. Do it in the chat or the workbench.';
  if (kind === 'edit') return 'Run with --mode edit to allow edits, or --mode auto to allow commands too.';
  return 'Run with --mode auto, or add the command to allow_commands in config.toml.';
}

function formatIssue(issue: v.BaseIssue<unknown>): string {
  const name = v.getDotPath(issue);
  return issue.input === undefined ? `${name} is missing` : `${name} must be ${issue.expected ?? issue.type}`;
}
