// Messages that start with a slash but not with a built-in command: prompt commands, skills, typos and plain text.
import { join, relative } from 'node:path';
import type { PromptDraft } from '../../contracts/admission.ts';
import { createRefusalError, createUsageError, type WaybillError } from '../../contracts/errors.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { isSlashCommandName, parseSlashCommandName, SLASH_COMMANDS } from '../../contracts/ui/slash.ts';
import { readInstructionText } from '../../context/derive/source.ts';
import { listPromptCommands } from '../../context/instructions/commands/discovery.ts';
import { expandCommandTemplate } from '../../context/instructions/commands/template.ts';
import { listSkills } from '../../context/instructions/skills/discovery.ts';
import { findMentions } from '../../context/selection/mentions.ts';
import { formatSelector } from '../../context/selection/selectors.ts';
import { findClosestMatch } from '../../util/closest-match.ts';
import type { App } from '../app.ts';
import { getSelectionLocations } from '../context/pins/pins.ts';
import { formatTable } from '../format/table.ts';
import { loadWorkspaceContext, type ProjectLocation } from '../project/location.ts';
import { splitWords } from './parse.ts';

/** An unknown name followed by more words than these starts a sentence, such as "/login returns 500". */
const MAX_ARGUMENTS = { unknownName: 1, misspelledName: 3 };

/**
 * Expands the prompt command or skill that the user's `draft` starts with. Throws a usage error if it starts with what
 * looks like a mistyped command. Returns any other draft unchanged.
 */
export async function expandPromptCommand(
  app: App,
  location: ProjectLocation,
  draft: PromptDraft,
): Promise<PromptDraft> {
  const name = parseSlashCommandName(draft.prompt);
  if (name === undefined || isSlashCommandName(name) || (draft.source && draft.source.type !== 'user')) return draft;
  const rawArguments = draft.prompt.trim().replace(/^\S+\s*/, '');
  const words = splitWords(rawArguments).map(({ text }) => text);
  const scope = await loadThreadScope(app, location, draft.thread);

  const commands = await listPromptCommands(scope);
  const command = commands.find((candidate) => candidate.name === name || candidate.aliases.includes(name));
  if (command) {
    const file = await readInstructionText(scope, command.path);
    if (!file.ok) throw createRefusalError(file.omission.code, file.omission.message, file.omission.remedy);
    const prompt = await expandCommandTemplate(file.text, rawArguments, words);
    if (prompt.trim() === '') throw createUsageError('empty_prompt', `${command.path} has no text.`);
    return { ...draft, prompt, authored: `${await formatRootMentions(scope, location, prompt)}\n${rawArguments}` };
  }

  const { skills } = await listSkills(scope);
  const skill = skills.find(({ id }) => id.toLowerCase() === name);
  if (skill) {
    const prompt = `Follow the skill ${skill.id}.${rawArguments && `\n\nARGUMENTS: ${rawArguments}`}`;
    return { ...draft, prompt, skills: [...(draft.skills ?? []), skill.id] };
  }

  const knownNames = [
    ...Object.keys(SLASH_COMMANDS),
    ...commands.map((known) => known.name),
    ...skills.map(({ id }) => id),
  ];
  const closestName = findClosestMatch(name, knownNames);
  const isFileName = !closestName && name.includes('.');
  if (isFileName || words.length > MAX_ARGUMENTS[closestName ? 'misspelledName' : 'unknownName']) return draft;
  throw createUnknownCommandError(name, closestName);
}

/** Formats the prompt commands for `/help`. */
export async function formatPromptCommands(app: App, location: ProjectLocation, thread?: string): Promise<string[]> {
  const commands = await listPromptCommands(await loadThreadScope(app, location, thread));
  const rows = commands.map(({ name, argument_hint, description }) => [
    `/${name} ${argument_hint}`.trim(),
    description,
  ]);
  return rows.length > 0 ? ['', 'Prompt commands:', ...formatTable(rows)] : [];
}

function loadThreadScope(app: App, location: ProjectLocation, thread: string | undefined): Promise<WorkspaceContext> {
  return loadWorkspaceContext(app, getSelectionLocations(app, { location, thread }).target);
}

/** Rewrites the mentions in `prompt`, which are relative to the project root, for the user's working directory. */
async function formatRootMentions(scope: WorkspaceContext, location: ProjectLocation, prompt: string): Promise<string> {
  const root = relative(location.directory, location.workspace.root);
  const selectors = await findMentions(scope.workspace, '.', prompt);
  return selectors
    .map((selector) => `@"${join(root, formatSelector(selector))}${selector.type === 'folder' ? '/' : ''}"`)
    .join(' ');
}

function createUnknownCommandError(name: string, closestName: string | undefined): WaybillError {
  return createUsageError(
    'unknown_command',
    `There is no command /${name}.`,
    closestName
      ? `Did you mean /${closestName}?`
      : `See /help, or write \`/${name}\` in backticks to send it as a message.`,
  );
}
