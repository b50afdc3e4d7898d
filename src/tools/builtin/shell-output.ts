import * as v from 'valibot';
import { formatCommandStatus } from '../../contracts/commands.ts';
import { createOperationError, getErrorMessage } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { runSyncWithTimeout } from '../../util/sync-timeout.ts';
import { maskStoredOutput } from '../commands/stored-output.ts';
import { createSuccessResult, defineTool, positiveInteger, type Tool, withDescription } from '../tool.ts';
import { formatSandboxNotes, MAX_TIMEOUT_SECONDS } from './shell.ts';

const DEFAULT_LINE_COUNT = 200;
const CONTEXT_LINE_COUNT = 2;
const MAX_LINE_CHARS = 2000;
/** Leaves room for the notes and the status line. */
const MAX_PAGE = { bytes: LIMITS.toolOutputBytes - 4096, lines: LIMITS.toolOutputLines - 20 };

export const shellOutputTool: Tool = defineTool({
  name: 'shell_output',
  description: "Page or search a shell command's whole output, or read or stop a background command.",
  input: {
    id: v.string(),
    pattern: v.optional(withDescription(v.string(), 'Regular expression')),
    offset: v.optional(withDescription(positiveInteger, 'First line. Default: the last lines')),
    limit: v.optional(positiveInteger),
    wait_s: v.optional(withDescription(positiveInteger, 'Wait this long for more output')),
    stop: v.optional(v.boolean()),
  },
  async run({ id, pattern, offset, limit = DEFAULT_LINE_COUNT, wait_s = 0, stop }, { host }) {
    const result = await host.shell.readCommand(id, { stop, waitMs: Math.min(wait_s, MAX_TIMEOUT_SECONDS) * 1000 });
    const lines = result.output === '' ? [] : splitLines(maskStoredOutput(host, result.record.id, result.output));
    const start = offset ? offset - 1 : pattern ? 0 : Math.max(0, lines.length - limit);
    const indexes = pattern
      ? findMatchingLines(lines, pattern, start)
      : [
          ...lines
            .keys()
            .drop(start)
            .take(limit + 1),
        ];

    const page: string[] = [];
    let byteCount = 0;
    for (const index of indexes.slice(0, Math.min(limit, MAX_PAGE.lines))) {
      const line = `${index + 1}\t${lines[index]}`;
      if ((byteCount += Buffer.byteLength(line) + 1) > MAX_PAGE.bytes) break;
      page.push(line);
    }
    const nextIndex = indexes[page.length];
    const summary = [
      formatCommandStatus(result.record),
      `${lines.length} lines`,
      ...(pattern && indexes.length === 0 ? ['no match'] : []),
      ...(nextIndex === undefined ? [] : [`continue with offset ${nextIndex + 1}`]),
    ];
    return createSuccessResult([...page, ...formatSandboxNotes(result), `[${summary.join('; ')}]`].join('\n'));
  },
});

/** A long line is wrapped, so that paging reaches all of it. */
function splitLines(output: string): string[] {
  const segmentPattern = new RegExp(`.{1,${MAX_LINE_CHARS}}`, 'gsu');
  return output
    .replace(/\n$/, '')
    .split('\n')
    .flatMap((line) => (line.length > MAX_LINE_CHARS ? line.match(segmentPattern)! : line));
}

/** Returns the indexes, from `start`, of the lines that match `pattern` and of their context. */
function findMatchingLines(lines: string[], pattern: string, start: number): number[] {
  let expression: RegExp;
  try {
    expression = new RegExp(pattern);
  } catch (error) {
    throw createOperationError('bad_pattern', `${getErrorMessage(error)}.`);
  }
  const search = (): number[] => {
    const indexes = new Set<number>();
    for (const [index, line] of lines.entries()) {
      if (index + CONTEXT_LINE_COUNT < start || !expression.test(line)) continue;
      const end = Math.min(lines.length - 1, index + CONTEXT_LINE_COUNT);
      for (let other = Math.max(start, index - CONTEXT_LINE_COUNT); other <= end; other++) indexes.add(other);
      if (indexes.size > MAX_PAGE.lines) break;
    }
    return [...indexes];
  };
  return runSyncWithTimeout(LIMITS.regexTimeoutMs, search, () => {
    throw createOperationError(
      'slow_pattern',
      `The pattern took more than ${LIMITS.regexTimeoutMs} ms.`,
      'Simplify it.',
    );
  });
}
