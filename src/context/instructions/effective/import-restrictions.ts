import { posix } from 'node:path';
import type { InstructionLoad } from '../../../contracts/instructions.ts';
import type { RuleImport } from '../rules/imports.ts';
import type { ImportRules } from './agent-rules.ts';

/**
 * Returns why an agent that starts in `directory` does not, or may not, follow an import in `text`. Returns null if it
 * follows the import.
 */
export function findImportRestriction(
  rules: ImportRules,
  { path, rawPath, spelling, omission }: RuleImport,
  { folder: directory, depth, text }: { folder: string; depth: number; text: string },
): Pick<InstructionLoad, 'status' | 'code' | 'reason'> | null {
  const createRestriction = (status: 'omitted' | 'uncertain', code: string, reason: string) => ({
    status,
    code,
    reason,
  });
  if (omission?.code === 'missing') return createRestriction('omitted', omission.code, omission.message);
  if (omission?.code === 'too_large') return createRestriction('uncertain', omission.code, omission.message);
  if (depth >= rules.depth)
    return createRestriction('omitted', 'too_deep', `It is more than ${rules.depth} imports away.`);
  if (omission && rules.outside === 'never')
    return createRestriction('omitted', omission.code, 'Imports from outside the project are not followed.');
  if (omission)
    return createRestriction(
      'uncertain',
      omission.code,
      'It is outside the project: not inspected, and loaded only if you approved it.',
    );
  if (rules.start?.test(rawPath) === false)
    return createRestriction('omitted', 'inexact_import', 'Its import is not recognised without ./ after the @.');
  if (spelling === 'punctuated' && rules.punctuation === 'kept') {
    return createRestriction(
      'omitted',
      'inexact_import',
      'The punctuation after its import is read as part of the path.',
    );
  }
  if (spelling === 'loose' || (spelling === 'punctuated' && !rules.punctuation)) {
    return createRestriction('uncertain', 'inexact_import', 'Its import touches punctuation or holds a backslash.');
  }
  if (rules.knownExtensions && !rules.knownExtensions.test(posix.extname(path))) {
    return createRestriction(
      'uncertain',
      'unverified',
      'The agent imports only the kinds of file that it knows to be text.',
    );
  }
  if (rules.proseOnly && !isImportInProse(text, rawPath)) {
    return createRestriction(
      'uncertain',
      'inexact_import',
      'Its import is beside HTML or indented, where the agent may not look.',
    );
  }
  if (rules.outside === 'asks' && directory !== '.' && !path.startsWith(`${directory}/`)) {
    return createRestriction(
      'uncertain',
      'needs_approval',
      `It is outside ${directory}, so it is imported only if you approved that.`,
    );
  }
  return null;
}

/**
 * Returns whether the import of `rawPath` is outside HTML blocks and indented code. It errs towards false, since a
 * nested list is indented like code.
 */
function isImportInProse(text: string, rawPath: string): boolean {
  const importOffset = text.indexOf(`@${rawPath}`);
  const before = text.slice(0, text.lastIndexOf(`@${rawPath}`) + 1);
  const paragraphs = before.slice(
    Math.max(0, before.lastIndexOf('\n\n', importOffset), before.lastIndexOf('\n\r\n', importOffset)),
  );
  return !/^(?: {0,3}<| {4}|\t)/m.test(paragraphs);
}
