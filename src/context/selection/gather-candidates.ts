import { posix } from 'node:path';
import type { Selector } from '../../contracts/selection.ts';
import { createMapCandidate, createNoteCandidate, type Candidate } from './candidate.ts';
import type { CandidateInput } from '../compose/input.ts';
import { extractNamedDocuments } from '../documents/candidates.ts';
import { expandSelectors } from './expand.ts';
import { resolveUploads } from './uploads.ts';
import { buildFileCandidates, applyDenyList } from '../compose/merge.ts';
import { mapInBatches } from '../../util/event-loop.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';

/**
 * Collects all requested items in budget priority order: the agent's instructions, named skills, notes, rules, pins,
 * injections and attachments, then the skill list and tracked files.
 */
export async function gatherCandidates(input: CandidateInput): Promise<{ candidates: Candidate[]; remarks: string[] }> {
  const { scope, selection, automatic, except, signal } = input;
  const isWithheld = createDenyListChecker(scope.settings);
  const attached = selection.attachments.flatMap((attachment): Selector[] =>
    'path' in attachment ? [{ type: 'file', path: posix.normalize(attachment.path) }] : [],
  );
  const selected = await expandSelectors({
    scope,
    choices: selection.choices,
    attached: [...attached, ...selection.mentions],
    tier: automatic.tracked ? input.tier : null,
    except,
    signal,
  });
  const uploads = resolveUploads(scope, selection, selected);
  const matches = selected.concat(uploads.matches);

  const guidance =
    automatic.rules || automatic.skillList || selection.skills.length > 0
      ? await (await import('../instructions/project-instructions.ts')).loadProjectInstructions(input, matches)
      : { claims: matches, skills: new Map<string, string>(), skillList: null, personal: [], remarks: [] };
  const files = await buildFileCandidates(guidance.claims, guidance.skills, input);
  const { instructions, notes } = selection;

  const candidates: Candidate[] = [
    ...(instructions?.text ? [createNoteCandidate(`agent:${instructions.agent}`, 'agent', instructions.text)] : []),
    ...[...files, ...guidance.personal].filter(({ kind }) => kind === 'skill'),
    ...notes.map(({ id, text }) => createNoteCandidate(id, 'note', text)),
    ...[...guidance.personal, ...files].filter((file) => file.kind !== 'skill' && !file.automatic),
    ...uploads.candidates,
    ...(guidance.skillList ? [guidance.skillList] : []),
    ...files.filter((file) => file.automatic),
    ...(input.map === undefined ? [] : [createMapCandidate(input.map)]),
  ];
  const permitted = await mapInBatches(candidates, (batch) =>
    batch.map((candidate) => applyDenyList(candidate, isWithheld, scope)),
  );
  return { candidates: await extractNamedDocuments(permitted, matches), remarks: guidance.remarks };
}
