import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { ErrorBoundary } from './error-boundary.tsx';
import { Button } from './button.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { createStore, useStore } from '../lib/store.ts';

const dialogStore = createStore<ReactNode>(null);

/** Opens a `Dialog` from anywhere. It replaces the one that is open. */
export function openDialog(dialog: ReactNode): void {
  dialogStore.set(dialog);
}

export function closeDialog(): void {
  document.querySelector('dialog')?.close();
  dialogStore.set(null);
}

/** Closes the open dialog only if it is still `dialog`: its action may have opened another one. */
export function closeDialogIfCurrent(dialog: ReactNode): void {
  if (dialogStore.get() === dialog) closeDialog();
}

export const getOpenDialog: () => ReactNode = dialogStore.get;

export function DialogHost(): ReactNode {
  return useStore(dialogStore);
}

interface DialogProps {
  title: string;
  wide?: boolean;
  /** Omits the title bar. */
  hideHeader?: boolean;
  children: ReactNode;
}

/** A native modal dialog, which traps focus and restores it on close. */
export function Dialog({ title, wide, hideHeader, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>('input, textarea, [data-focus]')?.focus();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-label={title}
      onCancel={closeDialog}
      onMouseDown={(event) => event.target === ref.current && closeDialog()}
      className={joinClassNames(
        'mx-auto mt-[10vh] max-h-[80vh] w-[calc(100vw-1.5rem)] flex-col overflow-hidden rounded-xl border border-edge bg-sheet text-ink shadow-float backdrop:bg-[#0006] open:flex',
        wide ? 'max-w-4xl' : 'max-w-lg',
      )}
    >
      {!hideHeader && (
        <div className="flex items-center gap-3 border-b py-2 pr-2 pl-4">
          <h2 className="min-w-0 flex-1 truncate font-semibold">{title}</h2>
          <Button variant="quiet" icon={X} label="Close" onClick={closeDialog} />
        </div>
      )}
      <ErrorBoundary>{children}</ErrorBoundary>
    </dialog>
  );
}
