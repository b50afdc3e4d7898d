import { matchesKey } from '../library.ts';
import { type ApprovalChoice, listApprovalChoices } from '../../../../contracts/ui/approval-choices.ts';
import { formatAccess } from '../../../../contracts/commands.ts';
import type { Approval } from '../../../../contracts/records.ts';
import { escapeSingleLine } from '../../../../contracts/text/escape.ts';
import { applyStyle } from '../../../style.ts';
import { accent, dim } from '../theme.ts';
import { wrapRows } from '../transcript.ts';

/** The choices of one approval. None is selected at first, so that a keystroke meant for the editor approves nothing. */
export class ApprovalPrompt {
  readonly approval: Approval;
  readonly #choices: ApprovalChoice[];
  #selectedIndex = -1;

  constructor(approval: Approval) {
    this.approval = approval;
    this.#choices = listApprovalChoices(approval);
  }

  get selectedChoice(): ApprovalChoice | undefined {
    return this.#choices[this.#selectedIndex];
  }

  /** Moves the selection and returns true if `data` is Up or Down. Any other key clears the selection. */
  moveSelection(data: string): boolean {
    const count = this.#choices.length;
    if (matchesKey(data, 'down')) this.#selectedIndex = (this.#selectedIndex + 1) % count;
    else if (matchesKey(data, 'up')) this.#selectedIndex = (Math.max(0, this.#selectedIndex) + count - 1) % count;
    else this.#selectedIndex = -1;
    return this.#selectedIndex >= 0;
  }

  render(width: number): string[] {
    const { kind, access, title } = this.approval;
    const question = `Approve ${kind}${access ? ` (${formatAccess(access)})` : ''}: ${escapeSingleLine(title)}?`;
    return [
      ...wrapRows([applyStyle('yellow', question)], width),
      ...this.#choices.flatMap(({ key, label }, index) =>
        index === this.#selectedIndex
          ? wrapRows([accent(escapeSingleLine(label))], width, accent(`→ [${key}] `))
          : wrapRows([escapeSingleLine(label)], width, `  [${key}] `),
      ),
      ...wrapRows([dim('Type a letter or use ↑↓, then Enter. Any other text denies, with that as the reason.')], width),
    ];
  }
}
