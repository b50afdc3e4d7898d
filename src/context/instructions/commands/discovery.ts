import { posix } from 'node:path';
import type { PromptCommand } from '../../../contracts/instructions.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import { isSlashCommandName } from '../../../contracts/ui/slash.ts';
import { listDefinitionDirectories } from '../directories.ts';
import { parseFrontMatter, stripFrontMatter } from '../front-matter.ts';

/** On a name conflict, the earlier directory takes precedence, and the user's own `commands/` comes last. */
const COMMAND_DIRECTORIES = ['.waybill/commands', '.claude/commands'];
const MAX_DESCRIPTION_CHARS = 100;

/** Lists the prompt commands, in order of precedence. A file that cannot be read is listed, and fails when it is used. */
export async function listPromptCommands(scope: WorkspaceContext): Promise<PromptCommand[]> {
  const commands: PromptCommand[] = [];
  const usedNames = new Set<string>();
  for (const { reader, path, subpath, names } of listDefinitionDirectories(
    scope,
    COMMAND_DIRECTORIES,
    'commands',
    [],
  )) {
    for (const fileName of names.filter((name) => /^[^.].*\.md$/i.test(name) && !/^readme\.md$/i.test(name))) {
      const qualifiedName = posix
        .join(subpath, fileName.slice(0, -3))
        .toLowerCase()
        .replaceAll('/', ':')
        .replaceAll(/\s+/g, '-');
      const shortName = qualifiedName.slice(qualifiedName.lastIndexOf(':') + 1);
      const [name, ...aliases] = [
        ...new Set([shortName, qualifiedName, `${reader.prefix ? 'user' : 'project'}:${qualifiedName}`]),
      ].filter((candidate) => !isSlashCommandName(candidate) && !usedNames.has(candidate));
      if (name === undefined) continue;
      for (const usedName of [name, ...aliases]) usedNames.add(usedName);
      const file = await reader.read(`${path}/${fileName}`);
      const header = file.ok
        ? await readCommandHeader(file.text)
        : { description: file.omission.message, argument_hint: '' };
      commands.push({ name, aliases, ...header, path: `${reader.prefix}${path}/${fileName}` });
    }
  }
  return commands;
}

async function readCommandHeader(text: string): Promise<Pick<PromptCommand, 'description' | 'argument_hint'>> {
  const fields = await parseFrontMatter(text, ['description', 'argument-hint']);
  const [description, hint = ''] = [fields?.get('description'), fields?.get('argument-hint')];
  const firstLine = stripFrontMatter(text)
    .split('\n', 1)[0]!
    .replace(/^#+\s*/, '');
  return {
    description: (typeof description === 'string' && description ? description : firstLine)
      .replaceAll(/\s+/g, ' ')
      .trim()
      .slice(0, MAX_DESCRIPTION_CHARS),
    // YAML reads the usual `[issue]` as a list.
    argument_hint: Array.isArray(hint) ? `[${hint.join(', ')}]` : typeof hint === 'string' ? hint : '',
  };
}
