import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { createUsageError } from '../../contracts/errors.ts';
import { type SelectionDirective, EMPTY_SELECTION, type Tier } from '../../contracts/selection.ts';
import { getItemPath, type Waybill } from '../../contracts/waybill.ts';
import { composeToStream, type ComposeStreamInput, type PayloadWriter } from '../../context/compose/compose-stream.ts';
import { composeContext } from '../../context/compose/compose.ts';
import type { ComposeInput } from '../../context/compose/input.ts';
import { renderPayload } from '../../context/compose/render.ts';
import { parseSelector } from '../../context/selection/selectors.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import type { App } from '../app.ts';
import type { ComposeOptions } from '../admission/draft.ts';
import { type ProjectLocation, loadWorkspaceContext } from '../project/location.ts';
import { getEffectivePins, mergePins, NO_PINS } from './selection.ts';

export interface PackRequest extends Omit<ComposeOptions, 'probe'> {
  /** The raw selectors. If these and `sets` are empty, the project's selection is packed, with its rules. */
  selectors: string[];
  sets?: string[];
  view?: Tier;
  /** Narrows the selection to `budget`, or else to the project's budget. The waybill's remarks list the changes. */
  fit?: boolean;
  budget?: number;
  /** The absolute output path. An earlier pack at that path is excluded from the selection. */
  output?: string;
}

/**
 * Composes context for use outside Waybill, and passes it to `write` unless it has blockers. There is no token limit
 * unless `budget` is set, and no images, because the output is text.
 */
export async function packContext(
  app: App,
  location: ProjectLocation,
  { selectors, sets = [], view, fit, budget, output, signal, onProgress }: PackRequest,
  write: PayloadWriter,
): Promise<Waybill> {
  const scope = await loadWorkspaceContext(app, location);
  const usesProjectSelection = selectors.length + sets.length === 0;
  const parsedSelectors = await Promise.all(
    selectors.map((rawSelector) => parseSelector(location.workspace, location.directory, rawSelector)),
  );
  const { choices, notes } = usesProjectSelection
    ? getEffectivePins(app, location)
    : mergePins(sets.length > 0 ? await (await import('./pins/pin-sets.ts')).resolvePinSets(location, sets) : NO_PINS, {
        choices: parsedSelectors.map((selector): SelectionDirective => ({ action: 'pin', selector, view: 'full' })),
        notes: [],
      });
  const target = output === undefined ? null : resolveConfinedPath(location.workspace, output);
  const outputPath = target?.ok ? target.path : undefined;
  const input: ComposeStreamInput = {
    scope,
    selection: {
      ...EMPTY_SELECTION,
      notes,
      choices: choices.map((choice) => (view && choice.action === 'pin' ? { ...choice, view } : choice)),
    },
    mode: 'ask',
    tier: view ?? scope.settings.context.tier,
    background: app.resident,
    automatic: { tracked: usesProjectSelection, rules: usesProjectSelection, skillList: usesProjectSelection },
    getBody: () => new Uint8Array(),
    except: target?.ok && isPackOutput(target.absolute) ? outputPath : undefined,
    signal,
    onProgress,
  };
  const tokens = budget ?? (fit ? scope.settings.context.budget_tokens : undefined);
  const waybill = await (tokens === undefined
    ? composeToStream(input, write)
    : composeWithinBudget({ ...input, limit: { tokens, bytes: null }, images: false }, write, fit));
  if (outputPath === undefined || !waybill.items.some((item) => getItemPath(item) === outputPath)) return waybill;
  throw createUsageError(
    'bad_usage',
    `${outputPath} is selected, and writing the pack there would destroy it.`,
    'Name another output file.',
  );
}

async function composeWithinBudget(input: ComposeInput, write: PayloadWriter, fit?: boolean): Promise<Waybill> {
  const { waybill, payload } = await (fit
    ? (await import('./pins/fit.ts')).composeFitted(input, '')
    : composeContext(input));
  if (waybill.blockers.length === 0) for (const chunk of renderPayload(payload)) write(Buffer.from(chunk));
  return waybill;
}

/**
 * Returns whether the file is empty or starts like a pack. Any other selected file is user content and must not be
 * overwritten.
 */
function isPackOutput(absolutePath: string): boolean {
  const head = Buffer.alloc(40);
  if (!statSync(absolutePath).isFile()) return false;
  const fd = openSync(absolutePath, 'r');
  try {
    return readSync(fd, head) === 0 || /^<(?:file|instructions|omitted)-[0-9a-f]{16}\b/.test(head.toString());
  } finally {
    closeSync(fd);
  }
}
