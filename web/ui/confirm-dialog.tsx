import { type ReactNode, useState } from 'react';
import { type Problem, convertErrorToProblem } from '../../src/contracts/errors.ts';
import { Button } from './button.tsx';
import { closeDialog, closeDialogIfCurrent, Dialog, getOpenDialog, openDialog } from './dialog.tsx';
import { Notice } from './states.tsx';

export interface ConfirmDialogProps {
  title: string;
  detail?: ReactNode;
  /** The label of the submit button. */
  action: string;
  danger?: boolean;
  /** Adds a text field, or with `options` a select, whose value is passed to `run`. */
  input?: { label: string; value?: string; placeholder?: string; options?: string[] };
  /** Called on submit. If it rejects, the dialog stays open and shows the error. */
  run(text: string): Promise<unknown>;
  /** A second, less destructive action. */
  alternative?: { action: string; run(): Promise<unknown> };
}

/** Opens a dialog that asks for confirmation before it calls `props.run`. */
export function openConfirmDialog(props: ConfirmDialogProps): void {
  openDialog(<ConfirmDialog key={props.title} {...props} />);
}

function ConfirmDialog({ title, detail, action, danger, input, run, alternative }: ConfirmDialogProps): ReactNode {
  const [text, setText] = useState(input?.value ?? input?.options?.[0] ?? '');
  const [state, setState] = useState<Problem | 'busy' | null>(null);
  const runAction = (callback: (text: string) => Promise<unknown>): void => {
    const dialog = getOpenDialog();
    setState('busy');
    callback(text).then(
      () => closeDialogIfCurrent(dialog),
      (error: unknown) => setState(convertErrorToProblem(error)),
    );
  };
  return (
    <Dialog title={title}>
      <form className="space-y-3 overflow-auto p-4" onSubmit={(event) => (event.preventDefault(), runAction(run))}>
        {detail && <div className="wrap-anywhere whitespace-pre-wrap">{detail}</div>}
        {input && (
          <label className="block space-y-1">
            <span className="caption">{input.label}</span>
            {input.options ? (
              <select data-focus className="field" value={text} onChange={(event) => setText(event.target.value)}>
                {input.options.map((option) => (
                  <option key={option}>{option}</option>
                ))}
              </select>
            ) : (
              <input
                required
                className="field"
                spellCheck={false}
                placeholder={input.placeholder}
                value={text}
                onChange={(event) => setText(event.target.value)}
              />
            )}
          </label>
        )}
        {state && state !== 'busy' && (
          <div role="alert">
            <Notice problem={state} />
          </div>
        )}
        <div className="flex flex-wrap justify-end gap-2">
          <Button data-focus onClick={closeDialog}>
            Cancel
          </Button>
          {alternative && (
            <Button disabled={state === 'busy'} onClick={() => runAction(alternative.run)}>
              {alternative.action}
            </Button>
          )}
          <Button type="submit" variant={danger ? 'danger' : 'primary'} disabled={state === 'busy'}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
