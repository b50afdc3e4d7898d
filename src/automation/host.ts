import type { PromptDraft } from '../contracts/admission.ts';
import type { Project, Run, ThreadSettings } from '../contracts/records.ts';
import type { Mode } from '../contracts/mode.ts';
import type { AgentSettings } from '../contracts/settings.ts';
import type { TrustRequest } from '../contracts/trust.ts';
import type { Blocker, Waybill } from '../contracts/waybill.ts';
import type { RunQueue } from '../runs/queue.ts';
import type { CommandContext } from '../runs/services.ts';
import type { Store } from '../store/store.ts';

/** The dependencies that automations get from the app, for one project. */
export interface AutomationHost {
  store: Store;
  queue: RunQueue;
  project: Project;
  /** The checkout that a new automation run starts from. */
  home: string;
  isTrusted(trustRequest: TrustRequest): boolean;
  /** Returns the project's `verify` command. */
  loadVerifyCommand(): Promise<string | undefined>;
  /** Resolves the agent, mode and first blocker for a draft with these `settings`. Throws for an unknown name. */
  setup(settings: ThreadSettings): Promise<{ agent: AgentSettings | null; mode: Mode; blocker?: Blocker }>;
  /** Admits a draft. A new thread uses the workspace of the thread `parentThread`. */
  submitPrompt(
    parentThread: string,
    draft: PromptDraft,
    options: { signal: AbortSignal; retries?: string; commit(enqueue: () => Run): Run },
  ): Promise<Run>;
  preview(parentThread: string, draft: PromptDraft, signal: AbortSignal): Promise<Waybill>;
  loadCommandContext(thread: string): Promise<CommandContext>;
  /** Creates a worktree at HEAD for the thread. */
  addWorktree(thread: string): Promise<void>;
  /** Removes the thread's worktree, including unapplied changes. */
  removeWorktree(thread: string): Promise<void>;
}
