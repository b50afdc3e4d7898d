import { posix } from 'node:path';
import { parse, type ParseError } from 'jsonc-parser';
import type { AgentRules } from './agent-rules.ts';
import type { InstructionScan } from './scan.ts';

/** The additions that an agent's project settings files make to its loading rules. */
export interface AgentSettingsOverrides {
  names: string[];
  /** Files and globs, relative to any directory from the root to the start directory. */
  files: string[];
  /** Why every result is uncertain, or null. */
  uncertaintyReason: string | null;
}

export async function readAgentSettingsOverrides(
  scan: InstructionScan,
  rules: AgentRules,
): Promise<AgentSettingsOverrides> {
  const overrides: AgentSettingsOverrides = { names: [], files: [], uncertaintyReason: null };
  const candidates = (rules.settings ?? []).flatMap((settingsFile) =>
    scan.directoryChain
      .slice(settingsFile.startOnly ? -1 : 0)
      .map((directory) => ({ ...settingsFile, path: posix.join(directory, settingsFile.path) })),
  );
  for (const settings of candidates) {
    if (!scan.reader.has(settings.path)) continue;
    const file = await scan.reader.read(settings.path);
    const unevaluatedKey = file.ok && settings.unevaluatedKeys?.find((name) => file.text.includes(name));
    const data = file.ok && !settings.unevaluatedKeys ? parseJsonc(file.text) : null;
    if (unevaluatedKey)
      overrides.uncertaintyReason = `${settings.path} sets ${unevaluatedKey}, which Waybill does not evaluate.`;
    if (!file.ok || data === undefined)
      overrides.uncertaintyReason = `${settings.path} could not be read, and may change this.`;
    overrides.names.push(...getStringsByKeyPath(data, settings.names).filter(isInsideProject));
    overrides.files.push(...getStringsByKeyPath(data, settings.files).filter(isInsideProject));
  }
  return overrides;
}

/** Parses JSON with comments and trailing commas. Returns undefined if `text` is invalid. */
export function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 ? value : undefined;
}

function getStringsByKeyPath(data: unknown, keys: string[] | undefined): string[] {
  if (!keys) return [];
  const value = keys.reduce((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], data);
  return [value].flat().filter((item) => typeof item === 'string');
}

function isInsideProject(path: string): boolean {
  return path !== '' && !/^(?:[/~]|\w+:)|(?:^|\/)\.\.(?:\/|$)/.test(path);
}
