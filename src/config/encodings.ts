import { createOperationError } from '../contracts/errors.ts';
import { assertNoExternalSymlink, editSettings, type ExclusiveRunner } from './toml/edit-settings.ts';
import { getProjectSettingsPath, parseProjectSettings } from './project.ts';
import { applyTomlSplices, createInsertion, formatTomlString, parseTomlText } from './toml/edit.ts';

/** Declares `charset` for the project-relative `path`, as the last entry of `[encodings]` so that it takes precedence. */
export async function declareCharset(
  origin: string,
  path: string,
  charset: string,
  runExclusive?: ExclusiveRunner,
): Promise<void> {
  const settingsPath = getProjectSettingsPath(origin);
  assertNoExternalSymlink(origin, settingsPath);
  const transform = async (text: string): Promise<string> => {
    const edited = setEncodingEntry(text, path, charset);
    if (await parseProjectSettings({ path: settingsPath, text: edited }).catch(() => null)) return edited;
    throw createOperationError(
      'edit_failed',
      `${formatTomlString(path)} = ${formatTomlString(charset)} cannot be added to the encodings in ${settingsPath}.`,
      'Edit it manually.',
    );
  };
  await editSettings(settingsPath, parseProjectSettings, transform, { runExclusive });
}

function setEncodingEntry(text: string, path: string, charset: string): string {
  const toml = parseTomlText(text);
  const { eol } = toml;
  const line = `${formatTomlString(path)} = ${formatTomlString(charset)}`;
  const table = toml.blocks.find((block) => 'items' in block && block.key.item.value.join('.') === 'encodings');
  if (!table || !('items' in table)) {
    const separator = text === '' ? '' : text.endsWith('\n') ? eol : eol + eol;
    return `${text}${separator}[encodings]${eol}${line}${eol}`;
  }
  const entries = table.items.filter((item) => 'equals' in item);
  const previous = entries.find(({ key }) => key.value.join('.') === path);
  const insertionOffset = toml.getLineEnd(toml.getEndOffset(entries.at(-1) ?? table.key));
  if (!previous) return applyTomlSplices(text, [createInsertion(insertionOffset, eol + line)]);
  const [from, to] = [toml.getStartOffset(previous), toml.getEndOffset(previous)];
  return applyTomlSplices(
    text,
    previous === entries.at(-1)
      ? [{ from, to, text: line }]
      : [{ from, to: toml.getNextLineStart(to), text: '' }, createInsertion(insertionOffset, eol + line)],
  );
}
