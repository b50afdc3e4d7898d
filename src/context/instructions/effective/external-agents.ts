import { posix } from 'node:path';
import { formatBytes } from '../../../contracts/text/format.ts';
import type { InstructionLoad } from '../../../contracts/instructions.ts';
import type { Omission } from '../../../contracts/waybill.ts';
import { findRuleImports } from '../rules/imports.ts';
import { createTextSymlinkOmission, type RuleReadResult, type RuleFile } from '../rules/reader.ts';
import { normalizeRuleText } from '../rules/discovery.ts';
import type { AgentRules } from './agent-rules.ts';
import { readAgentSettingsOverrides } from './agent-settings.ts';
import { findInstructionCandidates } from './candidates.ts';
import { findImportRestriction } from './import-restrictions.ts';
import { createInstructionLoad, isLoadedAtStart, type InstructionLoadMap, type InstructionScan } from './scan.ts';

interface TraversalState {
  scan: InstructionScan;
  rules: AgentRules;
  loads: InstructionLoadMap;
  /** Imports that are not followed. The file may still be loaded by another path. */
  restrictedImports: InstructionLoadMap;
  /** The path under which each file or text was first loaded. */
  seen: Map<string, string>;
  /** The bytes remaining under the agent's size cap. */
  remainingBytes: number;
}

/** Applies an external agent's loading `rules` to a workspace, as that agent would at the start of a conversation. */
export async function resolveExternalAgentLoads(scan: InstructionScan, rules: AgentRules): Promise<InstructionLoadMap> {
  const overrides = await readAgentSettingsOverrides(scan, rules);
  const state: TraversalState = {
    scan,
    rules,
    loads: new Map(),
    restrictedImports: new Map(),
    seen: new Map(),
    remainingBytes: rules.capBytes ?? Infinity,
  };
  const candidateLoads = [...(await findInstructionCandidates(scan, rules, overrides))];
  // Files loaded at startup are visited first, since they may import a file that would otherwise be deferred or
  // shadowed.
  for (const [path, outcome] of candidateLoads) if (isLoadedAtStart(outcome)) await visitFile(state, path, outcome, 0);
  for (const [path, outcome] of candidateLoads)
    if (!state.loads.has(path) && outcome.status !== 'omitted') await visitFile(state, path, outcome, 0);
  for (const [path, outcome] of state.restrictedImports) if (!state.loads.has(path)) state.loads.set(path, outcome);
  for (const [path, outcome] of candidateLoads)
    if (!state.loads.has(path)) state.loads.set(path, await reclassifyShadowedLoad(state, path, outcome));

  for (const [path, outcome] of overrides.uncertaintyReason ? state.loads : []) {
    if (!isLoadedAtStart(outcome) && outcome.code !== 'size_cap') continue;
    state.loads.set(path, {
      ...outcome,
      status: 'uncertain',
      code: 'project_settings',
      reason: overrides.uncertaintyReason!,
      loaded_bytes: 0,
    });
  }
  return state.loads;
}

async function visitFile(state: TraversalState, path: string, expected: InstructionLoad, depth: number): Promise<void> {
  if (state.loads.has(path) && state.loads.get(path)!.status !== 'omitted') return;
  const file = await state.scan.reader.read(path);
  const outcome = {
    ...expected,
    ...(findOmissionReason(state, file, expected) ?? applySizeCap(state, file, expected)),
  };
  state.loads.set(path, outcome);
  if (!file.ok || outcome.status === 'omitted') return;
  // A copy that may never be loaded must not deduplicate another.
  if (isLoadedAtStart(outcome)) state.seen.set(getDeduplicationKey(state.rules, file), path);
  await visitImports(state, path, file, outcome, depth);
}

async function visitImports(
  state: TraversalState,
  importerPath: string,
  file: RuleFile,
  parent: InstructionLoad,
  depth: number,
): Promise<void> {
  const { imports } = state.rules;
  if (!imports || posix.basename(importerPath) === imports.disabledInFile) return;
  for (const fileImport of findRuleImports(state.scan.reader, file)) {
    const imported = { ...parent, related: importerPath, loaded_bytes: 0 };
    if (isLoadedAtStart(parent)) Object.assign(imported, { code: 'import', reason: `Imported by ${importerPath}.` });
    const restriction = findImportRestriction(imports, fileImport, {
      folder: state.scan.directoryChain.at(-1)!,
      depth,
      text: file.text,
    });
    if (!restriction) await visitFile(state, fileImport.path, imported, depth + 1);
    else if (!state.restrictedImports.has(fileImport.path))
      state.restrictedImports.set(fileImport.path, { ...imported, ...restriction });
  }
}

/** Returns why a file that the agent looks for contributes no rules, or null. */
function findOmissionReason(
  state: TraversalState,
  file: RuleReadResult,
  expected: InstructionLoad,
): Partial<InstructionLoad> | null {
  const { maxFileBytes = Infinity, deduplicateBy: once } = state.rules;
  const createOmittedLoad = (code: string, reason: string, related = expected.related) => ({
    status: 'omitted' as const,
    code,
    reason,
    related,
  });
  if ((file.size ?? 0) > maxFileBytes)
    return createOmittedLoad('size_cap', `Files over ${formatBytes(maxFileBytes)} are skipped.`);
  if (!file.ok) return isAbsent(file.omission) ? createOmittedLoad(file.omission.code, file.omission.message) : null;
  if (file.symlinkTarget)
    return createOmittedLoad(
      'flattened_link',
      createTextSymlinkOmission(file.path, file.symlinkTarget).message,
      file.symlinkTarget,
    );
  if (file.text.trim() === '') return createOmittedLoad('empty', 'It is empty.');
  const firstPath = once && state.seen.get(getDeduplicationKey(state.rules, file));
  return firstPath ? createOmittedLoad('duplicate', `It is loaded once, as ${firstPath}.`, firstPath) : null;
}

function applySizeCap(
  state: TraversalState,
  file: RuleReadResult,
  expected: InstructionLoad,
): Partial<InstructionLoad> {
  if (!isLoadedAtStart(expected)) return {};
  const cap = `the cap of ${formatBytes(state.rules.capBytes ?? 0)}`;
  if (state.remainingBytes <= 0) return { status: 'omitted', code: 'size_cap', reason: `Earlier files use up ${cap}.` };
  if (file.size === null) {
    // After a file of unknown size, `remainingBytes` is unknown too.
    if (state.rules.capBytes) state.remainingBytes = NaN;
    return {
      status: 'uncertain',
      code: 'outside_workspace',
      reason: 'It leads outside the project, and was not inspected.',
    };
  }
  if (Number.isNaN(state.remainingBytes))
    return { status: 'uncertain', code: 'size_cap', reason: `An earlier file may use up ${cap}.` };
  const loaded_bytes = Math.min(file.size, state.remainingBytes);
  state.remainingBytes -= loaded_bytes;
  if (loaded_bytes < file.size) {
    return {
      status: 'partial',
      code: 'size_cap',
      reason: `Cut by ${cap}: bytes ${loaded_bytes + 1} to ${file.size} are lost.`,
      loaded_bytes,
    };
  }
  if (!file.ok && isWithheld(file.omission)) {
    return { code: 'withheld', reason: 'Waybill withholds this file, but the agent reads it by itself.', loaded_bytes };
  }
  if (!file.ok || !file.charset?.startsWith('utf-8')) {
    return {
      status: 'uncertain',
      code: 'not_utf8',
      reason: 'It is not readable as UTF-8, so it may arrive garbled or not at all.',
    };
  }
  if (state.rules.stripsMarkup && /^---|<!--/.test(file.text)) {
    return { code: 'markup_dropped', reason: 'Loaded without its header and its HTML comments.', loaded_bytes };
  }
  return { loaded_bytes };
}

/** Reclassifies a shadowed file as a duplicate if the shadowing file is a link to it or a copy of it. */
async function reclassifyShadowedLoad(
  state: TraversalState,
  path: string,
  outcome: InstructionLoad,
): Promise<InstructionLoad> {
  if (outcome.code !== 'shadowed') return outcome;
  const [file, shadowingFile] = await Promise.all([
    state.scan.reader.read(path),
    state.scan.reader.read(outcome.related!),
  ]);
  if (!file.ok || !shadowingFile.ok) return outcome;
  const isDuplicate =
    normalizeRuleText(file) === normalizeRuleText(shadowingFile) ||
    normalizeRuleText(file) === `@${posix.basename(outcome.related!)}`;
  return isDuplicate
    ? createInstructionLoad('omitted', 'duplicate', `It says the same as ${outcome.related}.`, {
        scope: outcome.scope,
        related: outcome.related,
      })
    : outcome;
}

function getDeduplicationKey(rules: AgentRules, file: RuleFile): string {
  return rules.deduplicateBy === 'text' ? normalizeRuleText(file) : file.path;
}

function isAbsent({ code }: Omission): boolean {
  return code === 'missing' || code === 'not_a_file' || code === 'unreadable';
}

function isWithheld({ code }: Omission): boolean {
  return code === 'secret' || code === 'never_send';
}
