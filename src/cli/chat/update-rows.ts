import type { App } from '../../app/app.ts';
import { formatRunResult } from '../../app/format/run.ts';
import { formatOmissions, formatProblem, formatWaybillSummary } from '../../app/format/waybill.ts';
import type { SlashResult } from '../../app/slash/session.ts';
import type { Run } from '../../contracts/records.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import type { RunUpdate } from '../../runs/follow.ts';
import { styleDiff, styleLines } from '../style.ts';

/** Formats the updates that every view prints in the same way. Returns no rows for the others. */
export function formatUpdateRows(app: App, run: Run, update: RunUpdate): string[] {
  switch (update.type) {
    case 'delivered':
      return [
        ...styleLines('dim', [formatWaybillSummary(update.waybill, run.runner)]),
        ...styleLines('yellow', formatOmissions(update.waybill)),
      ];
    case 'notice':
      return styleLines('yellow', [formatProblem(update.notice)]);
    case 'approval': {
      const { status, title } = update.approval;
      return status === 'pending' ? [] : styleLines('dim', [`${status}: ${escapeSingleLine(title)}`]);
    }
    case 'ended': {
      const { error, status } = update.run;
      return [
        ...styleLines('dim', formatRunResult(app, update.run)),
        ...styleLines(status === 'cancelled' ? 'yellow' : 'red', error ? [formatProblem(error)] : []),
      ];
    }
    default:
      return [];
  }
}

export function formatResultRows({ lines, format }: SlashResult): string[] {
  return format === 'diff' ? styleDiff(lines.join('\n')) : styleLines(null, lines);
}
