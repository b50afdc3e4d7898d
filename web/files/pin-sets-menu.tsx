import { Layers, Save, Shrink } from 'lucide-react';
import type { ReactNode } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { useDefinitions } from '../api/queries.ts';
import { executeSlashCommand, runSlashCommand } from '../composer/actions.ts';
import { fitSelection } from '../context/selection-actions.ts';
import { useRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { Menu } from '../ui/menu.tsx';

/** Uses and saves pin sets, and fits the pins to the budget, for the open thread or else the project. */
export function PinSetsMenu(): ReactNode {
  const { thread } = useRoute();
  const sets = useDefinitions(thread).data?.sets ?? [];
  const scopeFlag = thread ? '' : ' --project';
  const promptForName = (): void =>
    openConfirmDialog({
      title: 'Save the pins as a set',
      detail: 'The pins, their views and the notes are written to .waybill/sets, where your team can use them.',
      input: { label: 'Name', placeholder: 'checkout' },
      action: 'Save',
      run: (name) => executeSlashCommand(`/pin --save "${name}"${scopeFlag}`),
    });
  return (
    <Menu
      align="end"
      trigger={
        <Button variant="quiet" icon={Layers} label="Pin sets" className="max-lg:px-0">
          <span className="max-lg:hidden">Pin sets</span>
        </Button>
      }
      groups={[
        sets.map((name) => ({
          title: `Use ${escapeSingleLine(name)}`,
          run: () => runSlashCommand(`/pin --set "${name}"${scopeFlag}`),
        })),
        [
          { title: 'Save the pins as a set…', icon: Save, run: promptForName },
          {
            title: 'Fit to the budget',
            icon: Shrink,
            detail: 'Narrows the views of the least relevant files',
            run: fitSelection,
          },
        ],
      ]}
    />
  );
}
