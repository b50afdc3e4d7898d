import { AtSign, Copy, Eraser, FileInput, Paperclip, Plus, Shrink, StickyNote } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { Button } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import { navigate } from '../shell/router.ts';
import { executeSlashCommand, copyPrompt, runSlashCommand } from './actions.ts';
import { attachFiles } from './attach.ts';

export function ContextActionsMenu({ thread, isIdle }: { thread: string | undefined; isIdle: boolean }): ReactNode {
  const fileInputRef = useRef<HTMLInputElement>(null);
  const disabled = !thread || !isIdle;
  return (
    <>
      <input
        ref={fileInputRef}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          void attachFiles([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      <Menu
        trigger={<Button variant="quiet" icon={Plus} label="Add to the context" />}
        groups={[
          [
            {
              title: 'Attach files…',
              icon: Paperclip,
              detail: 'For this message. You can also drop or paste them.',
              run: () => fileInputRef.current?.click(),
            },
            {
              title: 'Pin files…',
              icon: AtSign,
              detail: 'Sent once, and kept current',
              run: () => navigate({ screen: 'files', thread, view: 'tree' }),
            },
            {
              title: 'Pin a note…',
              icon: StickyNote,
              run: () => promptForCommandArgument('note', 'Pin a note', 'Note'),
            },
            {
              title: 'Inject a file…',
              icon: FileInput,
              detail: 'Into the discussion, as it is now',
              disabled: !isIdle,
              run: () => promptForCommandArgument('inject', 'Inject a file', 'Path'),
            },
          ],
          [
            {
              title: 'Compact context',
              icon: Shrink,
              detail: 'A summary replaces the discussion. Pins stay.',
              disabled,
              run: () => runSlashCommand('/compact'),
            },
            { title: 'Forget the discussion…', icon: Eraser, disabled, run: () => runSlashCommand('/forget') },
          ],
          [{ title: 'Copy prompt', icon: Copy, detail: 'The context and your message, for any chat', run: copyPrompt }],
        ]}
      />
    </>
  );
}

function promptForCommandArgument(name: string, title: string, label: string): void {
  openConfirmDialog({
    title,
    input: { label },
    action: title.split(' ', 1).join(''),
    run: (text) => executeSlashCommand(`/${name} ${text}`),
  });
}
