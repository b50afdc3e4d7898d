import { stripVTControlCharacters } from 'node:util';
import type { StepState } from '../../contracts/automation.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { escapeControlCharacters } from '../../contracts/text/escape.ts';
import type { Redactor } from '../../secrets/redactor.ts';

/**
 * Formats a step's status and `output` for a later step. Output over the limit is truncated in the middle, with a
 * marker.
 */
export async function formatStepOutput(
  id: string,
  { status, error }: Pick<StepState, 'status' | 'error'>,
  output: string,
  redactor: Redactor,
): Promise<{ text: string; truncated: boolean }> {
  const statusLine = `Step ${id}: ${status}.${error ? ` ${error.message}` : ''}`;
  // A control sequence or a credential would cause the whole attachment to be omitted.
  const fullText = await redactor.redactText(
    escapeControlCharacters(stripVTControlCharacters(output ? `${statusLine}\n\n${output}` : statusLine)),
  );
  if (fullText.length <= LIMITS.stepOutputChars) return { text: fullText, truncated: false };

  // Keeps both ends: a plan has its important part first, and a test run has it last.
  const half = LIMITS.stepOutputChars / 2;
  const head = fullText.slice(0, half).replace(/\p{Surrogate}$/u, '');
  const tail = fullText.slice(-half).replace(/^\p{Surrogate}/u, '');
  const marker = `[Waybill cut ${fullText.length - head.length - tail.length} of ${fullText.length} characters here.]`;
  return { text: `${head}\n${marker}\n${tail}`, truncated: true };
}
