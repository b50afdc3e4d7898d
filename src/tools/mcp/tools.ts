import { convertErrorToProblem, getErrorMessage, type Problem, WaybillError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ToolResult } from '../../contracts/messages.ts';
import type { HostTool, RunHost } from '../../contracts/runner.ts';
import { truncateOutput } from '../../process/truncate-output.ts';
import { computeDigest } from '../../util/digest.ts';
import { requireApproval } from '../tool.ts';
import type { ListedTool, McpConnection } from './connection.ts';
import { adaptInputSchema } from './input-schema.ts';
import type { McpServerLaunchConfig } from './launch-config.ts';
import type { McpServerLease } from './pool.ts';
import { convertCallResult } from './result.ts';

interface McpToolContext {
  host: Pick<RunHost, 'run' | 'approve' | 'notice' | 'signal' | 'conversation'>;
  redactText(text: string): Promise<string>;
  connect: McpServerLease['connect'];
}

/** The lowest tool name limit among the providers. */
const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 2000;

/**
 * Returns the servers' tools, sorted by name so that requests are byte-stable. A server that fails to start produces a
 * notice.
 */
export async function loadMcpTools(launches: McpServerLaunchConfig[], context: McpToolContext): Promise<HostTool[]> {
  const results = await Promise.allSettled(launches.map((launch) => context.connect(launch, context.host.signal)));
  context.host.signal.throwIfAborted();
  const tools: HostTool[] = [];
  for (const [index, result] of results.entries()) {
    if (result.status === 'rejected') await reportError(context, result.reason);
    else tools.push(...(await createServerTools(launches[index]!, result.value, context)));
  }
  if (tools.length > LIMITS.loadMcpTools) {
    context.host.notice({
      code: 'too_many_tools',
      message: `The MCP servers offer more than ${formatPlural(LIMITS.loadMcpTools, 'tool')}. The agent gets the first, by name.`,
      remedy: 'Remove a server from mcp_servers.',
    });
  }
  return tools.sort(compareToolNames).slice(0, LIMITS.loadMcpTools);
}

/**
 * Returns `mcp__SERVER__TOOL`. A name that had to be sanitized or truncated, or is ambiguous, ends in a digest of the
 * original.
 */
export function buildMcpToolName(server: string, tool: string): string {
  const rawName = `mcp__${server}__${tool}`;
  const sanitizedName = rawName.replaceAll(/[^\w-]/g, '_');
  if (sanitizedName === rawName && rawName.length <= MAX_NAME_CHARS && !/__|_$/.test(server)) return rawName;
  return `${sanitizedName.slice(0, MAX_NAME_CHARS - 9)}_${computeDigest(JSON.stringify([server, tool])).slice(-8)}`;
}

/** Returns a server's usable tools. The description of the first also has the server's instructions. */
async function createServerTools(
  launch: McpServerLaunchConfig,
  connection: McpConnection,
  context: McpToolContext,
): Promise<HostTool[]> {
  const tools: HostTool[] = [];
  for (const tool of connection.tools) {
    try {
      tools.push(createHostTool(launch, tool, context));
    } catch (error) {
      const message = `The tool ${JSON.stringify(tool.name)} of the MCP server ${launch.name} is left out, because ${getErrorMessage(error)}.`;
      context.host.notice({ code: 'mcp_tool_skipped', message });
    }
  }
  const [firstTool] = tools.sort(compareToolNames);
  const instructions = connection.instructions?.trim();
  if (firstTool && instructions) {
    const text = truncateDescription(await context.redactText(connection.maskTokens(instructions)));
    firstTool.description += `\n\nThe MCP server ${launch.name} gives these instructions for all of its tools:\n${text}`;
  }
  return tools;
}

function compareToolNames(a: HostTool, b: HostTool): number {
  return a.name < b.name ? -1 : 1;
}

function truncateDescription(text: string): string {
  return [...text].slice(0, MAX_DESCRIPTION_CHARS).join('');
}

function createHostTool(launch: McpServerLaunchConfig, tool: ListedTool, context: McpToolContext): HostTool {
  const { host } = context;
  const { parameters, restoreInput } = adaptInputSchema(tool.inputSchema);
  const name = buildMcpToolName(launch.name, tool.name);
  return {
    name,
    description: truncateDescription(tool.description || tool.name),
    parameters,
    async call(modelInput): Promise<ToolResult> {
      const input = restoreInput(Object(modelInput));
      const preview = `${tool.name} of the MCP server ${launch.name}\n${JSON.stringify(input, null, 2)}`;
      await requireApproval(host, { kind: 'mcp', title: `Call ${name}`, preview });
      try {
        const connection = await context.connect(launch, host.signal);
        const result = await connection.call(tool, input, host.signal);
        const { text, images } = await convertCallResult(result, host.conversation);
        return {
          text: truncateOutput(await context.redactText(connection.maskTokens(text))),
          failed: result.isError === true,
          ...(images.length > 0 && { images }),
        };
      } catch (error) {
        host.signal.throwIfAborted();
        if (!(error instanceof WaybillError)) throw error;
        return {
          text: `${(await reportError(context, error)).message}\nThe call may or may not have taken effect.`,
          failed: true,
        };
      }
    },
  };
}

async function reportError({ host, redactText }: McpToolContext, error: unknown): Promise<Problem> {
  const problem = convertErrorToProblem(error);
  const masked = { ...problem, message: await redactText(problem.message) };
  host.notice(masked);
  return masked;
}
