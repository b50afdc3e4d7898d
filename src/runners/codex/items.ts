import type { ToolActivity } from '../external/transcript-writer.ts';
import type { ThreadItem } from './protocol.ts';

/**
 * Converts `item` to a tool call for the thread, or returns null if it is not a tool call. `formatPath` shortens a
 * path.
 */
export function toToolActivity(item: ThreadItem, formatPath: (path: string) => string): ToolActivity | null {
  switch (item.type) {
    case 'commandExecution': {
      const failureText = item.exitCode
        ? `Exit code ${item.exitCode}.`
        : item.status === 'completed'
          ? ''
          : formatStatus(item.status);
      const output = [item.aggregatedOutput, failureText].filter(Boolean).join('\n');
      return {
        name: 'shell',
        input: { command: unwrapShellCommand(item.command) },
        output,
        failed: failureText !== '',
      };
    }
    case 'fileChange': {
      const input = { path: item.changes.map((change) => formatPath(change.path)).join(', ') };
      return { name: 'edit', input, output: formatStatus(item.status), failed: item.status !== 'completed' };
    }
    case 'mcpToolCall': {
      const output = item.error?.message ?? joinTextParts(item.result?.content);
      const input = { arguments: JSON.stringify(item.arguments ?? {}) };
      return { name: `${item.server}_${item.tool}`, input, output, failed: item.status !== 'completed' };
    }
    case 'dynamicToolCall': {
      const input = { arguments: JSON.stringify(item.arguments ?? {}) };
      return {
        name: getQualifiedToolName(item),
        input,
        output: joinTextParts(item.contentItems),
        failed: !item.success,
      };
    }
    case 'collabAgentToolCall':
      return {
        name: item.tool,
        input: { prompt: item.prompt ?? '' },
        output: formatStatus(item.status),
        failed: item.status !== 'completed',
      };
    case 'webSearch':
      return { name: 'web_search', input: { query: item.query }, output: '', failed: false };
    case 'imageView':
      return { name: 'read', input: { path: formatPath(item.path) }, output: '', failed: false };
    default:
      return null;
  }
}

export function getQualifiedToolName({ namespace, tool }: { namespace: string | null; tool: string }): string {
  return namespace ? `${namespace}_${tool}` : tool;
}

/**
 * Returns the command inside Codex's `/bin/bash -lc '…'`. Returns `command` unchanged for any other shell or for
 * complex quoting.
 */
export function unwrapShellCommand(command: string): string {
  const match =
    /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/bin\/(?:ba|z)?sh -l?c (?:'([^']*)'|"([^"\\$`]*)"|([\w./-]+))$/.exec(
      command,
    );
  return match?.[1] ?? match?.[2] ?? match?.[3] ?? command;
}

function formatStatus(status: string): string {
  return { completed: 'Done.', declined: 'Not allowed.', inProgress: 'It had not finished.' }[status] ?? 'Failed.';
}

function joinTextParts(content: { text?: string }[] | null | undefined): string {
  return (content ?? []).flatMap((part) => part.text ?? []).join('\n');
}
