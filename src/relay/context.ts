import type { PromptDraft } from '../contracts/admission.ts';
import type { Problem } from '../contracts/errors.ts';
import type { Project, Run } from '../contracts/records.ts';
import type { Mode } from '../contracts/mode.ts';
import type { Waybill, Workspace } from '../contracts/waybill.ts';
import type { ExternalRunnerOptions } from '../runners/external/adapter.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Store } from '../store/store.ts';

/** What the relay needs to read the threads of one project. */
export interface RelayReadContext {
  store: Store;
  project: Project;
  workspace: Workspace;
  /** Masks the user's keys and the values in the project's environment files. */
  redactor: Redactor;
  /** Returns the installed runner for `protocol`, or null. */
  findRunner(protocol: 'codex' | 'acp'): ExternalRunnerOptions | null;
}

/** What the relay needs from the app to send messages. */
export interface RelaySendContext extends RelayReadContext {
  /** Returns the mode that the user's own next message would use. */
  resolveMode(draft: PromptDraft): Promise<Mode>;
  /** Composes a draft. It stores nothing and starts no program. */
  compose(draft: PromptDraft): Promise<{ waybill: Waybill; blockers: Problem[] }>;
  /** Admits a draft and starts its run. `commit` is called inside the transaction that enqueues it. */
  admit(draft: PromptDraft, commit: (enqueue: () => Run, waybill: Waybill) => Run): Promise<void>;
}
