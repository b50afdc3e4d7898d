import { getErrorCode, createOperationError, getErrorMessage, WaybillError } from '../contracts/errors.ts';
import type { ToolCall, ToolResult } from '../contracts/messages.ts';
import type { HostTool, RunHost } from '../contracts/runner.ts';
import { truncateOutput } from '../process/truncate-output.ts';
import { redactToolResult } from '../secrets/redactor.ts';
import { editTool, writeTool } from './builtin/edit.ts';
import { listTool } from './builtin/list.ts';
import { readTool, skillTool } from './builtin/read.ts';
import { recallTool } from './builtin/recall.ts';
import { searchTool } from './builtin/search.ts';
import { shellOutputTool } from './builtin/shell-output.ts';
import { shellTool } from './builtin/shell.ts';
import { suggestTool } from './builtin/suggest.ts';
import { APPROVAL_NEEDED, type Tool, type ToolContext } from './tool.ts';

export const BUILTIN_TOOLS: Tool[] = [
  readTool,
  recallTool,
  listTool,
  searchTool,
  suggestTool,
  editTool,
  writeTool,
  shellTool,
  shellOutputTool,
  skillTool,
];

/**
 * Returns the tools of a run. They are the same in every mode, because changing the tools invalidates the prompt cache.
 */
export async function loadRunTools(host: RunHost): Promise<Tool[]> {
  const tools = [...BUILTIN_TOOLS, ...[...host.threadTools, ...(await host.loadMcpTools())].map(adaptHostTool)];
  return tools.filter((tool, index) => tools.findIndex(({ name }) => name === tool.name) === index);
}

/** Executes the tool calls of one step and appends their results in call order. */
export async function executeToolCalls(context: ToolContext, tools: Tool[], calls: ToolCall[]): Promise<void> {
  const { host } = context;
  const findTool = (call: ToolCall): Tool | undefined => tools.find((tool) => tool.name === call.name);
  const started = new Map<ToolCall, Promise<ToolCallOutcome>>();

  for (const [index, call] of calls.entries()) {
    host.signal.throwIfAborted();
    for (const upcomingCall of calls.slice(index)) {
      const needs = findTool(upcomingCall)?.needs;
      if (needs === undefined) break;
      if (needs === 'none' && !started.has(upcomingCall))
        started.set(upcomingCall, executeToolCall(context, tools, upcomingCall));
    }
    const { result, fatalError } = await (started.get(call) ?? executeToolCall(context, tools, call));
    await host.recordCommandChanges();
    host.conversation.append({ role: 'tool', call: call.id, name: call.name, ...result });
    if (fatalError) throw fatalError;
  }
  host.signal.throwIfAborted();
}

interface ToolCallOutcome {
  result: ToolResult;
  /** The error that ends the run after `result` is stored. */
  fatalError?: WaybillError;
}

/** Executes one tool call. Never rejects: an error becomes a failed result for the model. */
async function executeToolCall(context: ToolContext, tools: Tool[], call: ToolCall): Promise<ToolCallOutcome> {
  try {
    const tool = tools.find(({ name }) => name === call.name);
    if (!tool) {
      throw createOperationError(
        'unknown_tool',
        `There is no tool ${call.name}.`,
        `Use: ${tools.map(({ name }) => name).join(', ')}.`,
      );
    }
    const result = await redactToolResult(context.host.scope, await tool.run(parseArguments(call.input), context));
    // A read result is already paginated. Truncating it here would make `result.read` inaccurate.
    return {
      result:
        result.read || tool.isOutputBounded
          ? result
          : { ...result, text: truncateOutput(result.text) || '(no output)' },
    };
  } catch (error) {
    const fatalError = error instanceof WaybillError && error.code === APPROVAL_NEEDED ? error : undefined;
    const message = fatalError ? `${fatalError.message}\nNothing was done.` : formatToolError(error);
    const { text } = await redactToolResult(context.host.scope, { text: message, failed: true });
    return { result: { text: truncateOutput(text), failed: true }, fatalError };
  }
}

function parseArguments(text: string): object {
  try {
    const input: unknown = JSON.parse(text.trim() || '{}');
    if (typeof input === 'object' && input !== null && !Array.isArray(input)) return input;
  } catch {
    // Invalid JSON and a non-object value share the error below.
  }
  throw createOperationError(
    'bad_arguments',
    'The arguments are not one whole JSON object.',
    'If they were cut off, do less in one call.',
  );
}

function formatToolError(error: unknown): string {
  if (error instanceof WaybillError) return [error.message, error.remedy].filter(Boolean).join(' ');
  // The message of a system error contains an absolute path, so only its code is reported.
  return `The tool failed: ${error instanceof Error && 'syscall' in error ? getErrorCode(error) : getErrorMessage(error)}`;
}

function adaptHostTool(tool: HostTool): Tool {
  const { name, description, parameters } = tool;
  return { name, description, parameters, run: (input) => tool.call(input) };
}
