import { type Effort, EFFORTS } from '../../contracts/effort.ts';
import type { ThreadSettings } from '../../contracts/records.ts';
import { TIERS } from '../../contracts/selection.ts';
import { MODES } from '../../contracts/mode.ts';
import { listAgentNames, type RunConfig } from '../admission/run-config.ts';
import { configureThread, loadRunConfig } from '../threads/threads.ts';
import { parseChoice, parsePositiveInteger } from '../parse-values.ts';
import { formatEffectiveBudget } from '../context/budget.ts';
import { formatEffectiveEffort } from '../context/effort.ts';
import type { SlashHandler } from './session.ts';

export const model: SlashHandler = createSettingHandler(
  'model',
  (rawValue) => rawValue,
  (runConfig) => runConfig.model ?? (runConfig.runner ? `${runConfig.runner}'s own default` : 'none'),
);
export const mode: SlashHandler = createSettingHandler(
  'mode',
  (rawValue) => parseChoice('mode', rawValue, MODES),
  (runConfig) => runConfig.mode,
);
export const tier: SlashHandler = createSettingHandler(
  'tier',
  (rawValue) => parseChoice('tier', rawValue, TIERS),
  (runConfig) => runConfig.tier,
);

export const budget: SlashHandler = async (call) => {
  const parseBudget = (rawValue: string): number => parsePositiveInteger('The budget', rawValue);
  const { draft = call.draft } = await createSettingHandler('budget', parseBudget, () => '')(call);
  return { draft, lines: [`Budget: ${await formatEffectiveBudget(call.app, call.location, draft)}`] };
};

export const effort: SlashHandler = async (call) => {
  const parseEffort = (rawValue: string): Effort | undefined =>
    rawValue === 'default' ? undefined : parseChoice('effort', rawValue, EFFORTS);
  const { draft = call.draft } = await createSettingHandler('effort', parseEffort, () => '')(call);
  return { draft, lines: await formatEffectiveEffort(call.app, call.location, draft) };
};

export const agent: SlashHandler = async (call) => {
  const result = await createSettingHandler(
    'agent',
    (rawValue) => rawValue,
    (runConfig) => runConfig.agent?.id ?? runConfig.runner ?? 'none',
  )(call);
  return call.words.length > 0
    ? result
    : {
        lines: [...(result.lines ?? []), `Choose from: ${(await listAgentNames(call.app, call.location)).join(', ')}`],
      };
};

/**
 * Creates a handler that shows the setting `key`, or stores a new value with the thread, where it overrides the
 * session's initial value.
 */
function createSettingHandler<Key extends keyof ThreadSettings>(
  key: Key,
  parse: (rawValue: string) => ThreadSettings[Key],
  formatValue: (runConfig: RunConfig) => string,
): SlashHandler {
  return async ({ app, location, draft, words: [rawValue], ensureThread }) => {
    const label = key.charAt(0).toUpperCase() + key.slice(1);
    if (rawValue === undefined)
      return { lines: [`${label}: ${formatValue(await loadRunConfig(app, location, draft))}`] };
    const { agent, model, ...otherSettings } = draft.settings ?? {};
    const change = { ...(agent && { agent }), ...(model && key !== 'agent' && { model }), [key]: parse(rawValue) };
    await configureThread(app, location, ensureThread(), change);
    const nextDraft = { ...draft, thread: ensureThread(), settings: { ...otherSettings, [key]: undefined } };
    return { lines: [`${label}: ${formatValue(await loadRunConfig(app, location, nextDraft))}`], draft: nextDraft };
  };
}
