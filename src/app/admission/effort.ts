import { type Effort, type EffortStatus, type EffortSupport, resolveEffort } from '../../contracts/effort.ts';
import type { UserSettings } from '../../contracts/settings.ts';
import { BUILTIN_RUNNER, hasRoutePrefix, resolveModel } from '../wiring/runners.ts';

/** Returns the effort that config.toml sets for the model's route, or else for every model. */
export function getConfiguredEffort(
  user: UserSettings,
  { runner, model }: { runner: string | null; model: string | null },
): Effort | undefined {
  const hasRoute = runner === BUILTIN_RUNNER && model !== null && hasRoutePrefix(user, model) && !model.endsWith('/');
  return (hasRoute ? resolveModel(user, model).route.effort : undefined) ?? user.effort;
}

export function getEffortStatus(requested: Effort | undefined, support: EffortSupport | null): EffortStatus {
  return { level: resolveEffort(requested, support ?? {}), levels: support?.efforts ?? [] };
}

/** Returns the reason why the `requested` effort is not the one in force, if it is not. */
export function getEffortRemarks(requested: Effort | undefined, { level, levels }: EffortStatus): string[] {
  if (requested === undefined || requested === level) return [];
  return [
    level === null
      ? `The effort ${requested} is not sent, because this model or runner has no effort setting.`
      : `The effort is ${level}, not ${requested}, because this model offers only ${levels.join(', ')}.`,
  ];
}
