import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { convertErrorToProblem } from '../../src/contracts/errors.ts';
import { Button } from './button.tsx';
import { Notice } from './states.tsx';
import { createStore, useStore } from '../lib/store.ts';
import type { DisplayedProblem } from './remedy-context.ts';

const AUTO_DISMISS_MS = 4000;

interface Toast {
  id: number;
  problem: DisplayedProblem;
  tone: 'plain' | 'warn' | 'bad';
}

const toastStore = createStore<Toast[]>([]);
let lastId = 0;

/** Shows a toast. A `plain` one closes after `AUTO_DISMISS_MS`; the others stay until dismissed. */
export function showToast(message: string, tone: Toast['tone'] = 'plain', remedy?: string): void {
  addToast({ message, remedy }, tone);
}

export function showErrorToast(error: unknown): void {
  addToast(convertErrorToProblem(error), 'bad');
}

function addToast(problem: DisplayedProblem, tone: Toast['tone']): void {
  const id = ++lastId;
  const others = toastStore.get().filter((toast) => toast.problem.message !== problem.message);
  toastStore.set([...others.slice(-2), { id, problem, tone }]);
  if (tone === 'plain') setTimeout(dismissToast, AUTO_DISMISS_MS, id);
}

export function Toasts(): ReactNode {
  return (
    <div
      role="status"
      className="fixed top-3 left-1/2 z-50 flex w-max max-w-[min(32rem,100vw-1.5rem)] -translate-x-1/2 flex-col items-center gap-2"
    >
      {useStore(toastStore).map(({ id, problem, tone }) => (
        <div key={id} className="max-h-64 overflow-auto rounded-lg bg-wash shadow-float ring ring-edge">
          <Notice problem={problem} tone={tone}>
            <Button
              small
              variant="quiet"
              icon={X}
              label="Dismiss"
              className="-my-0.5"
              onClick={() => dismissToast(id)}
            />
          </Notice>
        </div>
      ))}
    </div>
  );
}

function dismissToast(id: number): void {
  toastStore.set(toastStore.get().filter((other) => other.id !== id));
}
