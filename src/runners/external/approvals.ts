import { isAbsolute, relative, sep } from 'node:path';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import type { AgentTurn } from './turn.ts';

/** A path from an agent's request. It is project-relative unless it is outside the workspace. */
export interface EditTarget {
  path: string;
  category: 'ordinary' | 'guarded' | 'withheld' | 'outside';
}

export interface ProposedEdit {
  target: EditTarget;
  /** Null if the agent provides no diff. */
  diff: string | null;
}

const PROTECTED_PATH_PATTERN = /(^|\/)\.(git|waybill)(\/|$)/i;
const MAX_TITLE_CHARS = 200;

export function resolveEditTarget({ workspace, settings }: WorkspaceContext, rawPath: string): EditTarget {
  const relativePath = (isAbsolute(rawPath) ? relative(workspace.root, rawPath) : rawPath).split(sep).join('/');
  const resolved = resolveConfinedPath(workspace, relativePath, { create: true });
  if (!resolved.ok) return { path: rawPath, category: 'outside' };
  const paths = [relativePath, resolved.path];
  if (paths.some((path) => PROTECTED_PATH_PATTERN.test(path))) return { path: resolved.path, category: 'guarded' };
  return {
    path: resolved.path,
    category: paths.some((path) => createDenyListChecker(settings)(path)) ? 'withheld' : 'ordinary',
  };
}

/** Requests approval for `edits`. The mode alone can approve only edits of `ordinary` files in the workspace. */
export async function approveEdits(turn: AgentTurn, edits: ProposedEdit[], description: string): Promise<boolean> {
  const previews = edits.map(({ target, diff }) =>
    target.category === 'withheld'
      ? `${target.path}: its content is withheld.\n`
      : (diff ?? `${target.path}: ${description}\n`),
  );
  const approved = await turn.approve({
    kind: 'edit',
    title: truncateToOneLine(edits.map((edit) => edit.target.path).join(', ') || 'Files that the agent does not name'),
    preview: previews.join('') || description,
    always: edits.length === 0 || edits.some((edit) => edit.target.category !== 'ordinary'),
  });
  if (approved)
    announceEdits(
      turn,
      edits.map((edit) => edit.target),
    );
  return approved;
}

export function announceEdits(turn: AgentTurn, targets: EditTarget[]): void {
  for (const target of targets) if (target.category !== 'outside') turn.host.recordPendingEdit(target.path);
}

/**
 * Requests approval for `command`. `conditions` lists what else the approval would allow. A saved grant applies only if
 * there are none.
 */
export function approveCommand(turn: AgentTurn, command: string, conditions: string[]): Promise<boolean> {
  return turn.approve({
    kind: 'shell',
    title: truncateToOneLine(command),
    preview: [command, ...conditions].join('\n\n'),
    ...(conditions.length === 0 && { command }),
  });
}

export function truncateToOneLine(text: string): string {
  const [firstLine = ''] = text.trim().split('\n', 1);
  return firstLine.length > MAX_TITLE_CHARS || firstLine !== text.trim()
    ? `${firstLine.slice(0, MAX_TITLE_CHARS)}…`
    : firstLine;
}
