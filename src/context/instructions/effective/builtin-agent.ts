import { posix } from 'node:path';
import { formatBytes } from '../../../contracts/text/format.ts';
import type { InstructionLoad } from '../../../contracts/instructions.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { findRules, RULE_FILE_NAMES, RULES_DIRECTORY, type Rule } from '../rules/discovery.ts';
import { readSourceText } from '../../derive/source.ts';
import type { AgentRules } from './agent-rules.ts';
import { resolvePersonalLoads } from './personal-files.ts';
import { createInstructionLoad, type InstructionLoadMap, type InstructionScan } from './scan.ts';

export const BUILTIN_AGENT_RULES: Pick<
  AgentRules,
  'name' | 'facts' | 'precedence' | 'uncertainties' | 'notInspected' | 'capBytes' | 'gate'
> = {
  name: 'Waybill',
  facts: { version: null, checked_on: null, basis: 'own' },
  precedence:
    'In each directory AGENTS.md, else CLAUDE.md, else GEMINI.md. WAYBILL_HOME first, then the root, then .waybill/rules, then the directories that lead to selected files or to files that a tool touches. Nothing is cut.',
  uncertainties: ["Rules count against a run's budget: `waybill context` shows what a run would send."],
  notInspected: [],
};

/**
 * Resolves what the builtin runner loads, using the same rule search as a run: once for `selectedPaths`, and once as if
 * every directory had a selected file.
 */
export async function resolveBuiltinLoads(scan: InstructionScan, selectedPaths: string[]): Promise<InstructionLoadMap> {
  const { scope, reader } = scan;
  const loads: InstructionLoadMap = await resolvePersonalLoads(scope);
  const probePaths = [...scan.searchedDirectories].map((directory) => posix.join(directory, RULE_FILE_NAMES[0]!));
  for (const paths of [selectedPaths, [...selectedPaths, ...probePaths]]) {
    for (const rule of await findRules(scope, paths, reader)) {
      const outcome = loads.get(rule.path) ?? (await resolveRuleLoad(scan, rule, loads, paths === selectedPaths));
      loads.set(rule.path, outcome);
      for (const alias of rule.aliases.filter((path) => !loads.has(path))) {
        const details = { scope: getRuleScope(alias), related: rule.path };
        loads.set(alias, createInstructionLoad('omitted', 'duplicate', `It is sent once, as ${rule.path}.`, details));
      }
    }
  }

  const listed = reader.list(RULES_DIRECTORY);
  const ruleFileNames = (Array.isArray(listed) ? listed : []).filter((name) => /^[^.].*\.md$/i.test(name));
  const standardPaths = [...scan.searchedDirectories].flatMap((directory) =>
    RULE_FILE_NAMES.map((name) => posix.join(directory, name)),
  );
  for (const path of [
    ...standardPaths.filter(reader.has),
    ...ruleFileNames.map((name) => `${RULES_DIRECTORY}/${name}`),
  ]) {
    if (!loads.has(path)) loads.set(path, { ...(await explainUnloadedRule(scan, path)), scope: getRuleScope(path) });
  }
  return loads;
}

async function resolveRuleLoad(
  scan: InstructionScan,
  rule: Rule,
  loads: InstructionLoadMap,
  isSelected: boolean,
): Promise<InstructionLoad> {
  const related = rule.importedBy ?? null;
  const entry = [rule.path, ...rule.aliases].find((path) => RULE_FILE_NAMES.includes(posix.basename(path))) ?? '.';
  const details = { scope: loads.get(related ?? '')?.scope ?? getRuleScope(entry), related };
  const file = await scan.reader.read(rule.path);
  if (file.ok && file.symlinkTarget) {
    return createInstructionLoad('omitted', 'flattened_link', rule.omission!.message, {
      ...details,
      related: file.symlinkTarget,
    });
  }
  // The composer also scans a rule for credentials and applies the per-file size limit to it.
  const readResult = rule.omission
    ? { ok: false as const, omission: rule.omission }
    : await readSourceText(scan.scope, rule.path);
  if (!readResult.ok)
    return createInstructionLoad('omitted', readResult.omission.code, readResult.omission.message, details);
  if (Buffer.byteLength(readResult.text) > LIMITS.fileSentBytes) {
    return createInstructionLoad(
      'omitted',
      'too_large',
      `It is larger than ${formatBytes(LIMITS.fileSentBytes)}.`,
      details,
    );
  }
  if (!isSelected)
    return createInstructionLoad(
      'conditional',
      'on_selection',
      `Sent once a file in ${details.scope} is selected, or a tool touches one.`,
      details,
    );
  const sentDetails = { ...details, loaded_bytes: readResult.bytes.length };
  return related
    ? createInstructionLoad('included', 'import', `Imported by ${related}.`, sentDetails)
    : createInstructionLoad('included', null, 'Sent with every run.', sentDetails);
}

async function explainUnloadedRule({ scope, reader }: InstructionScan, path: string): Promise<InstructionLoad> {
  const { rules } = scope.settings.context;
  if (rules === 'none' || (rules === 'root' && getRuleScope(path) !== '.')) {
    return createInstructionLoad('omitted', 'turned_off', `The project sets rules = "${rules}".`);
  }
  const file = await reader.read(path);
  if (file.ok && file.text.trim() === '') return createInstructionLoad('omitted', 'empty', 'It is empty.');
  const related = RULE_FILE_NAMES.map((name) => posix.join(posix.dirname(path), name)).find(reader.has);
  if (related && related !== path)
    return createInstructionLoad('omitted', 'shadowed', `${related} is read instead.`, { related });
  return createInstructionLoad('omitted', 'duplicate', `It leads to ${file.path}.`, { related: file.path });
}

function getRuleScope(path: string): string {
  return RULE_FILE_NAMES.includes(posix.basename(path)) ? posix.dirname(path) : '.';
}
