import { createApiClient, readJson } from '../api/client.ts';
import { getCurrentRoute } from '../shell/router.ts';
import { attachFiles } from './attach.ts';
import { commandOutputStore } from './command-result.ts';

/** Runs the `!COMMAND` in `line` and shows its output. With `!+COMMAND`, the output is also attached to the draft. */
export async function runShellCommand(line: string): Promise<void> {
  const { project, thread } = getCurrentRoute();
  const controller = new AbortController();
  const result = { thread, command: line, isDiff: false };
  commandOutputStore.set({ ...result, text: 'Running…', action: { title: 'Stop', run: () => controller.abort() } });
  try {
    const { lines, shell } = await readJson(
      createApiClient(project, controller.signal).threads.slash.$post({ json: { thread, prompt: line } }),
    );
    const finished = { ...result, text: lines.join('\n') };
    const attachOutput = async (): Promise<void> => {
      commandOutputStore.set(finished);
      if (shell) await attachFiles([new File([shell.attachment.text], shell.attachment.name)], { project, thread });
    };
    if (line.startsWith('!+')) await attachOutput();
    else commandOutputStore.set({ ...finished, action: { title: 'Add to the draft', run: attachOutput } });
  } catch (error) {
    commandOutputStore.set(controller.signal.aborted ? { ...result, text: 'Stopped.' } : null);
    if (!controller.signal.aborted) throw error;
  }
}
