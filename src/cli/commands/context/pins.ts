import { formatPins, DROP_CAVEAT, DROPPED_ALL_MESSAGE } from '../../../app/format/lists.ts';
import { formatPathList } from '../../../app/format/run.ts';
import { dropSelected } from '../../../app/context/pins/drop.ts';
import { applyPinRequest } from '../../../app/context/pins/pin-actions.ts';
import * as pins from '../../../app/context/pins/pins.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import type { Tier } from '../../../contracts/selection.ts';
import type { Cli } from '../../cli.ts';

export async function handlePin(
  cli: Cli,
  selectors: string[],
  options: {
    view?: Tier;
    note?: string;
    thread?: string;
    set?: string[];
    save?: string;
    fit?: boolean;
    budget?: number;
  },
): Promise<void> {
  const { view, note, thread, set: sets, save, budget } = options;
  if (budget !== undefined && !options.fit) throw createUsageError('bad_usage', '--budget applies only with --fit.');
  const owner = { location: cli.location, thread };
  const fit = options.fit ? { prompt: '', settings: { budget } } : undefined;
  const { lines, fitReport } = await applyPinRequest(cli.app, owner, { selectors, view, note, sets, fit, save });
  const pinList = pins.listPins(cli.app, owner);
  cli.printResult({ ...pinList, narrowed: fitReport?.changes }, lines.length > 0 ? lines : formatPins(pinList));
}

export async function handleDrop(
  cli: Cli,
  selectors: string[],
  options: { all?: boolean; thread?: string },
): Promise<void> {
  const owner = { location: cli.location, thread: options.thread };
  if (Boolean(options.all) === selectors.length > 0)
    throw createUsageError('bad_usage', 'Pass either selectors to drop or --all.');
  if (options.all) pins.dropAllPins(cli.app, owner);
  const lines = options.all
    ? [DROPPED_ALL_MESSAGE]
    : formatPathList('Dropped', await dropSelected(cli.app, owner, selectors));
  cli.printResult(pins.listPins(cli.app, owner), [...lines, DROP_CAVEAT]);
}
