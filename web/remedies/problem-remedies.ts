// Remedies are written for the terminal. The workbench shows a button in place of each command that they name.
import { runMutation } from '../api/query-client.ts';
import { executeSlashCommand, runSlashCommand } from '../composer/actions.ts';
import { openModelDialog } from '../composer/model-dialog.tsx';
import { fitSelection, promptForBudget } from '../context/selection-actions.ts';
import { getCurrentRoute, navigate } from '../shell/router.ts';
import { closeDialog } from '../ui/dialog.tsx';
import type { DisplayedProblem, Remedy, RemedyAction } from '../ui/remedy-context.ts';
import { showErrorToast, showToast } from '../ui/toast.tsx';

const TERMINAL_COMMAND =
  /\bwaybill (?:allow|trust|thread|model|route|schedule|context|pin|pack|run|inbox|workflow)\b|\s--[a-z]/;

const openScreen = (screen: string, view?: string) => (): void => {
  closeDialog();
  navigate({ screen, thread: getCurrentRoute().thread, view });
};

/** Each pattern matches a remedy's text. `run` receives its first capture group. */
const ACTIONS: [RegExp, string, (argument: string) => unknown][] = [
  [/waybill trust/, 'Review trust', openScreen('inbox')],
  [/waybill inbox/, 'Open the Inbox', openScreen('inbox')],
  [/waybill thread cancel (\w+)/, 'Stop the run', cancelThread],
  [/waybill thread discard \w+/, 'Discard the worktree', () => runSlashCommand('/discard')],
  [/waybill route start ([\w.-]+)/, 'Start the server', startRoute],
  [/waybill schedule /, 'Open the schedules', openScreen('automations', 'schedules')],
  [/waybill (?:workflow|eval) list/, 'Open Automations', openScreen('automations')],
  [/(?<!\S)\/compact\b/, 'Compact', () => runSlashCommand('/compact')],
  [/(?<!\S)\/forget\b/, 'Forget…', () => runSlashCommand('/forget')],
  [/(?<!\S)\/drop\b|waybill (?:context|pin)\b/, 'Choose files', openScreen('files')],
  [/(?<!\S)\/new\b|waybill run /, 'New thread', () => (closeDialog(), navigate({ screen: 'work' }))],
  [/(?<!\S)\/help\b/, 'List the commands', () => executeSlashCommand('/help').catch(showErrorToast)],
  [/waybill model list|(?<!\S)\/model\b|choose (?:a|another) model/i, 'Choose a model…', openModelDialog],
  [/(?<!\S)(?:\/budget|--budget)\b|raise the budget/i, 'Raise the budget…', promptForBudget],
];

export function findRemedy({ code, remedy }: DisplayedProblem): Remedy {
  if (!code || !remedy) return { text: remedy, actions: [] };
  const actions = ACTIONS.flatMap(([pattern, title, run]): RemedyAction[] => {
    const match = pattern.exec(remedy);
    return match ? [{ title, run: () => run(match[1] ?? '') }] : [];
  });
  if (code === 'over_budget') actions.unshift({ title: 'Fit to the budget', run: fitSelection });
  if (actions.length === 0 && code !== 'no_model') return { text: remedy, actions };
  return { text: removeTerminalCommands(remedy), actions };
}

/** Returns `text` without the sentences that name a terminal command or option. */
export function removeTerminalCommands(text: string): string {
  return text
    .split(/(?<=\.) (?=[A-Z])/)
    .filter((sentence) => !TERMINAL_COMMAND.test(sentence))
    .join(' ');
}

function cancelThread(id: string): unknown {
  return runMutation((api) => api.threads[':id'].cancel.$post({ param: { id }, json: {} }));
}

async function startRoute(name: string): Promise<void> {
  if (await runMutation((api) => api.routes.start.$post({ json: { name } })))
    showToast(`The server of the route ${name} is running.`);
}
