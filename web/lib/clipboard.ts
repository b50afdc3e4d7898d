import { showToast, showErrorToast } from '../ui/toast.tsx';

/**
 * Copies `text`, which may still be pending, and then shows `successMessage`. Safari allows a deferred write only
 * through a ClipboardItem promise.
 */
export function copyToClipboard(text: string | Promise<string>, successMessage: string): void {
  const textPromise = Promise.resolve(text);
  const blob = textPromise.then((value) => new Blob([value], { type: 'text/plain' }));
  const written = navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })]);
  Promise.all([textPromise, written]).then(() => showToast(successMessage), showErrorToast);
}
