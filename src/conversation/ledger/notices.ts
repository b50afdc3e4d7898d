import type { DeliveryInput, Placement } from '../../contracts/ledger.ts';
import type { Mode } from '../../contracts/mode.ts';
import type { ContextBlock } from '../../contracts/waybill.ts';
import { quoteString } from '../../context/compose/render.ts';
import { formatSystemNote } from '../request/system-note.ts';
import { getLatestCopies, isOneRunSkill, getUnrequestedCopies, hasMoved } from './copies.ts';
import { type FileRead, getFileReads } from './reads.ts';

const MODE_TEXT: Record<Mode, string> = {
  read: 'You may read and search. You may not edit files, and commands can only have read access.',
  ask: 'The user is asked before each edit, and each command that needs more than read access.',
  edit: 'You may edit files. The user is asked before each command that needs more than write access.',
  auto: 'You may edit files and run commands without asking.',
};

const MAX_LISTED_PATHS = 50;

/** Returns the notices to append after `placements`: one for each topic whose latest notice is out of date. */
export function createPendingNotices(
  placements: Placement[],
  requested: Map<string, ContextBlock>,
  input: DeliveryInput,
): Placement[] {
  const lastTextByTopic = new Map<string, string>();
  for (const placement of placements) {
    if (placement.form === 'notice') lastTextByTopic.set(placement.topic, placement.text);
    else {
      if (placement.form === 'body') lastTextByTopic.delete(placement.block.key);
      lastTextByTopic.delete(`lines ${placement.block.key}`);
    }
  }

  const notices: Placement[] = [];
  /**
   * Adds a notice if the text for `topic` changed. If `activeText` is null, `resolvedText` retracts an earlier notice.
   */
  const addNotice = (topic: string, activeText: string | null, resolvedText = ''): void => {
    if (activeText === null && !lastTextByTopic.has(topic)) return;
    const text = activeText ?? formatSystemNote(resolvedText);
    if (lastTextByTopic.get(topic) !== text) notices.push({ before: input.before, form: 'notice', topic, text });
  };

  for (const topic of lastTextByTopic.keys()) {
    const block = requested.get(topic);
    if (block) addNotice(topic, null, `${formatBlockName(block)} is selected again, and applies as given.`);
  }
  for (const { body, block } of getUnrequestedCopies(placements, requested))
    if (!body.attached) addNotice(block.key, formatSystemNote(formatRemovalNotice(block)));
  for (const [key, { block: held }] of getLatestCopies({ placements })) {
    const block = requested.get(key);
    if (block?.view !== 'range') continue;
    const text = `The text in the block of ${quoteString(block.id)} is now at lines ${block.lines.map((range) => range.join('-')).join(',')}.`;
    addNotice(`lines ${key}`, hasMoved(held, block) ? formatSystemNote(text) : null, text);
  }
  addNotice('omissions', input.payload.omissions || null, 'Nothing that was selected is left out any more.');
  addNotice('changed', formatChangedFilesNotice(input.changed), 'The files in context match the disk again.');
  for (const { path, seq } of findOverwrittenEdits(placements, requested, input).slice(0, MAX_LISTED_PATHS))
    addNotice(
      `edit ${seq}`,
      formatSystemNote(`${quoteString(path)} has changed since your last edit to it. Its block is the current text.`),
    );
  // External runners set the mode through their own protocol.
  if (input.facts.rebuildable) addNotice('mode', formatSystemNote(`Mode: ${input.mode}. ${MODE_TEXT[input.mode]}`));
  return notices;
}

/**
 * Returns the model's edits that were since overwritten. The model assumes that they still apply, and no patch is sent
 * when the user reverts one.
 */
function findOverwrittenEdits(
  placements: Placement[],
  requested: Map<string, ContextBlock>,
  input: DeliveryInput,
): FileRead[] {
  const edits = getFileReads({}, input.messages).filter(({ tool }) => tool === 'edit' || tool === 'write');
  if (edits.length === 0) return [];
  const copies = getLatestCopies({ placements });
  return [...new Map(edits.map((edit) => [edit.path, edit])).values()].filter(({ path, seq, source_digest }) => {
    const [block, copy] = [requested.get(`file:${path}`), copies.get(`file:${path}`)];
    if (block?.view !== 'full' || block.source_digest === source_digest || input.changed.includes(path)) return false;
    return copy !== undefined && placements[copy.endIndex]!.before <= seq;
  });
}

function formatRemovalNotice(block: ContextBlock): string {
  if (isOneRunSkill(block)) return `${formatBlockName(block)} has ended. Do not follow it any more.`;
  if (block.role === 'instructions') return `${formatBlockName(block)} no longer applies.`;
  return `${formatBlockName(block)} is no longer in context. Its earlier copy is not kept current.`;
}

function formatBlockName(block: ContextBlock): string {
  return `The ${block.kind} ${quoteString(block.id)}`;
}

function formatChangedFilesNotice(paths: string[]): string | null {
  if (paths.length === 0) return null;
  const listedPaths = paths.slice(0, MAX_LISTED_PATHS).map((path) => quoteString(path));
  if (paths.length > listedPaths.length) listedPaths.push(`and ${paths.length - listedPaths.length} more`);
  return formatSystemNote(
    `Changed on disk since the copy in context was taken: ${listedPaths.join(', ')}. Read them for their current text.`,
  );
}
