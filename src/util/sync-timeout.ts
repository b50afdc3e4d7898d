import { createContext, Script } from 'node:vm';

const invokeScript = new Script('work()');
let scriptContext: { work?: () => unknown } | undefined;

/**
 * Runs `work`, and returns the result of `onTimeout` if it exceeds `timeoutMs`. A vm script timeout is the only way to
 * interrupt a regular expression that is backtracking on this thread.
 */
export function runSyncWithTimeout<T>(timeoutMs: number, work: () => T, onTimeout: () => T): T {
  scriptContext ??= createContext({});
  scriptContext.work = work;
  try {
    return invokeScript.runInContext(scriptContext, { timeout: timeoutMs });
  } catch (error) {
    // The error belongs to the script's realm, so it is not an instance of this realm's `Error`.
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return onTimeout();
  } finally {
    scriptContext.work = undefined;
  }
}
