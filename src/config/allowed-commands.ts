import type { CommandGrant } from '../contracts/commands.ts';
import type { Env } from '../contracts/settings.ts';
import { ensureHomeDirectory } from './home.ts';
import { parseUserConfig } from './user.ts';

/** Adds the `grants` that are missing to `allow_commands` in the user's config, and preserves its comments. */
export async function addAllowedCommands(env: Env, grants: CommandGrant[]): Promise<void> {
  const [{ editSettings }, toml] = await Promise.all([import('./toml/edit-settings.ts'), import('./toml/edit.ts')]);
  await editSettings(
    ensureHomeDirectory(env).config,
    parseUserConfig,
    (text, { allow_commands: existing }) => {
      const entries = grants
        .filter(({ command, access }) =>
          existing.every((entry) => typeof entry === 'string' || entry.command !== command || entry.access !== access),
        )
        .map(({ command, access }) => `{ command = ${toml.formatTomlString(command)}, access = "${access}" }`);
      if (entries.length === 0) return text;
      const document = toml.parseTomlText(text);
      const lines = entries.map((entry) => `${document.eol}  ${entry},`).join('');
      const array = toml.findKeyValue(document.blocks, 'allow_commands')?.value;
      if (!array) return toml.setTomlKey(text, 'allow_commands', `[${lines}${document.eol}]`);
      // An insertion after the opening bracket does not depend on a trailing comma or comment.
      const offset = document.getStartOffset(array) + 1;
      const suffix = /^[ \t]*\r?\n/.test(text.slice(offset)) ? '' : `${document.eol}  `;
      return toml.applyTomlSplices(text, [toml.createInsertion(offset, lines + suffix)]);
    },
    { newMode: 0o600 },
  );
}
