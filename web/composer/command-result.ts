import { createStore, type Store } from '../lib/store.ts';

export interface CommandResult {
  thread: string | undefined;
  command: string;
  text: string;
  isDiff: boolean;
  /** A button beside the command. */
  action?: { title: string; run(): unknown };
}

/** The output of the last slash command or shell command. */
export const commandOutputStore: Store<CommandResult | null> = createStore<CommandResult | null>(null);
