import type { InstructionLoad } from '../../../contracts/instructions.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import { HOME_PREFIX } from '../../../contracts/waybill.ts';
import { readInstructionText } from '../../derive/source.ts';
import { listPromptCommands } from '../commands/discovery.ts';
import { findPersonalRules } from '../rules/discovery.ts';
import { listSkills } from '../skills/discovery.ts';
import { createInstructionLoad, type InstructionLoadMap } from './scan.ts';

/** Resolves how the builtin runner loads the rules, skills and prompt commands in `WAYBILL_HOME`. */
export async function resolvePersonalLoads(scope: WorkspaceContext): Promise<InstructionLoadMap> {
  const loads: InstructionLoadMap = new Map();
  for (const { path, importedBy, omission } of await findPersonalRules(scope)) {
    const file = omission ? { ok: false as const, omission } : await readInstructionText(scope, path);
    const details = { related: importedBy ?? null, loaded_bytes: file.ok ? file.bytes.length : 0 };
    const reason = importedBy ? `Imported by ${importedBy}.` : 'Your personal rule, sent with every run.';
    loads.set(
      path,
      file.ok
        ? createInstructionLoad('included', importedBy ? 'import' : null, reason, details)
        : createInstructionLoad('omitted', file.omission.code, file.omission.message, details),
    );
  }
  const addIfPersonal = (path: string, load: InstructionLoad): void => {
    if (path.startsWith(HOME_PREFIX)) loads.set(path, load);
  };
  const { skills, problems } = await listSkills(scope);
  for (const { id, path, user_only } of skills) {
    const [code, actor] = user_only ? ['on_request', 'you name'] : ['on_choice', 'you or the agent choose'];
    addIfPersonal(path, createInstructionLoad('conditional', code, `Sent when ${actor} the skill ${id}.`));
  }
  for (const { path, code, message } of problems) addIfPersonal(path, createInstructionLoad('omitted', code, message));
  for (const { name, path } of await listPromptCommands(scope)) {
    addIfPersonal(path, createInstructionLoad('conditional', 'on_request', `Sent when you type /${name}.`));
  }
  return loads;
}
