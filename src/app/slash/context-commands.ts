import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { createUsageError } from '../../contracts/errors.ts';
import { TIERS } from '../../contracts/selection.ts';
import { listSkills } from '../../context/instructions/skills/discovery.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { resolveEquivalentPath } from '../../workspace/fs/equivalent-path.ts';
import { resolveAttachment } from '../context/attachments.ts';
import { formatInstructions } from '../format/instructions.ts';
import { formatPins, DROP_CAVEAT, DROPPED_ALL_MESSAGE } from '../format/lists.ts';
import { formatPathList } from '../format/run.ts';
import { formatTable } from '../format/table.ts';
import { formatAdmittedRun, formatPreview, formatProblem } from '../format/waybill.ts';
import { dropSelected } from '../context/pins/drop.ts';
import * as history from '../threads/history.ts';
import { loadSelectionInstructions } from '../context/instructions.ts';
import { applyPinRequest, type PinRequest } from '../context/pins/pin-actions.ts';
import * as pins from '../context/pins/pins.ts';
import { loadWorkspaceContext } from '../project/location.ts';
import { loadAdmittedContext, getPayloadContent, requireRun, previewDraft } from '../context/preview.ts';
import { createUnknownNameError } from '../wiring/runners.ts';
import { parseChoice } from '../parse-values.ts';
import type { SlashCall, SlashHandler } from './session.ts';

export const pin: SlashHandler = async (call) => {
  const { app, location, draft, flags } = call;
  const [set, save] = [flags.get('set'), flags.get('save')];
  if (call.words.length === 0 && set === undefined && save === undefined && !flags.has('fit'))
    return { lines: formatPins(pins.listPins(app, { location, thread: draft.thread })) };
  const request: PinRequest = {
    selectors: getPathArguments(call),
    view: parseChoice('view', flags.get('view') ?? 'full', TIERS),
    sets: set === undefined ? [] : [set],
    fit: flags.has('fit') ? { ...draft, prompt: '' } : undefined,
    save,
  };
  const label = `Pinned for ${flags.has('project') ? 'the project' : 'this thread'}`;
  return { lines: (await applyPinRequest(app, getPinOwner(call), request, label)).lines };
};

export const fit: SlashHandler = async (call) => {
  const request = { selectors: [], fit: { ...call.draft, prompt: call.words.join(' ') } };
  return { lines: (await applyPinRequest(call.app, getPinOwner(call), request)).lines };
};

export const drop: SlashHandler = async (call) => {
  if (call.flags.has('all')) {
    pins.dropAllPins(call.app, getPinOwner(call));
    return { lines: [DROPPED_ALL_MESSAGE, DROP_CAVEAT] };
  }
  return {
    lines: [
      ...formatPathList('Dropped', await dropSelected(call.app, getPinOwner(call), requirePathArguments(call, 'drop'))),
      DROP_CAVEAT,
    ],
  };
};

export const note: SlashHandler = ({ app, location, rawArguments: rest, ensureThread: thread }) => {
  const text = rest.replace(/^--project(?:\s+|$)/, '');
  const { id } = pins.addNote(app, { location, thread: text === rest ? thread() : undefined }, text);
  return { lines: [`Pinned the note. Remove it with: /drop ${id}`] };
};

export const inject: SlashHandler = async (call) => {
  const messages = await history.injectFiles(
    call.app,
    call.location,
    call.ensureThread(),
    requirePathArguments(call, 'inject'),
  );
  return {
    lines: messages.map(({ seq, file }) => `Injected ${file.path} as message ${seq}. Remove it with: /remove ${seq}`),
  };
};

export const attach: SlashHandler = (call) => {
  const { location, draft } = call;
  if (call.words.length === 0)
    return { lines: ['The next message has no attachments.'], draft: { ...draft, attachments: [] } };
  const attachments = [
    ...(draft.attachments ?? []),
    ...getPathArguments(call).map((rawPath) => resolveAttachment(location, rawPath)),
  ];
  const names = attachments.map((attachment) => ('path' in attachment ? attachment.path : attachment.name));
  return { lines: formatPathList('Attached to the next message', names), draft: { ...draft, attachments } };
};

/** Previews with an empty prompt, so no text is resolved as a task and no model is called. */
export const context: SlashHandler = async (call) => {
  const { app, location, draft, flags } = call;
  const listing = { all: flags.has('all') };
  if (flags.has('show') || flags.has('last')) {
    const run = flags.has('last') ? requireRun(app, location, call.ensureThread()) : undefined;
    const composed = await (run
      ? loadAdmittedContext(app, run)
      : previewDraft(app, location, { ...draft, prompt: '' }));
    if (run && !flags.has('show')) return { lines: formatAdmittedRun(run, composed.waybill, listing) };
    return { lines: [decodeUtf8(await getPayloadContent(composed, location, getPathArguments(call)[0]))] };
  }
  const lastRun = draft.thread && app.store.runs.findLatest(draft.thread, ({ kind }) => kind === 'prompt');
  const lastRunLines = lastRun
    ? formatAdmittedRun(lastRun, (await loadAdmittedContext(app, lastRun)).waybill, listing)
    : ['No run has been admitted in this thread yet.'];
  return {
    lines: [
      ...lastRunLines,
      '',
      ...formatPreview(await previewDraft(app, location, { ...draft, prompt: '' }), listing),
    ],
  };
};

export const instructions: SlashHandler = async ({ app, location, draft, words }) => ({
  lines: formatInstructions(
    await loadSelectionInstructions(app, { location, thread: draft.thread }, { agent: words[0] }),
  ),
});

export const skill: SlashHandler = async ({ app, location, draft, words }) => {
  const { skills, problems } = await listSkills(
    await loadWorkspaceContext(app, pins.getSelectionLocations(app, { location, thread: draft.thread }).target),
  );
  if (words.length === 0) {
    const list =
      skills.length > 0
        ? formatTable(skills.map(({ id, description }) => [id, description]))
        : ['This project has no skills.'];
    return { lines: [...list, ...problems.map(formatProblem)] };
  }
  const knownSkills = skills.map(({ id }) => id);
  const unknown = words.find((word) => !knownSkills.includes(word));
  if (unknown !== undefined) throw createUnknownNameError('skill', unknown, knownSkills);
  const selectedSkills = [...new Set([...(draft.skills ?? []), ...words])];
  return {
    lines: formatPathList('For the next run only', selectedSkills),
    draft: { ...draft, skills: selectedSkills },
  };
};

function getPinOwner({ location, flags, ensureThread: thread }: SlashCall): pins.PinOwner {
  return { location, thread: flags.has('project') ? undefined : thread() };
}

/**
 * Returns the path arguments. If the joined words are an existing path, they are one path. Strips the leading `@` that
 * completion inserts.
 */
function getPathArguments({ location, words }: SlashCall): string[] {
  const exists = (path: string): boolean => existsSync(resolveEquivalentPath(resolve(location.directory, path)));
  const stripMentionPrefix = (word: string): string => (word.startsWith('@') && !exists(word) ? word.slice(1) : word);
  const joinedPath = stripMentionPrefix(words.join(' '));
  return words.length > 1 && [joinedPath, joinedPath.replace(/(?::\d+(?:-\d+)?|#[^#/]+)$/, '')].some(exists)
    ? [joinedPath]
    : words.map(stripMentionPrefix);
}

function requirePathArguments(call: SlashCall, name: string): string[] {
  if (call.words.length === 0) throw createUsageError('bad_usage', `/${name} needs a path.`, 'See: /help');
  return getPathArguments(call);
}
