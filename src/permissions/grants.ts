import { type CommandAccess, type CommandGrant, includesAccess } from '../contracts/commands.ts';
import type { UserSettings } from '../contracts/settings.ts';
import type { Store } from '../store/store.ts';

/** A grant as stored: text without an access level is an entry of `allow_commands`, or an exact command of format 1. */
type StoredGrant = string | CommandGrant;

/**
 * Whether `allow_commands` or the grants of `thread` cover `command` at `access`. An undefined `access` is a command
 * that Waybill cannot confine: no sandbox is available, or it is the verify command or another runner's.
 */
export async function isCommandGranted(
  store: Store,
  user: Pick<UserSettings, 'allow_commands'>,
  thread: string,
  { command, access }: { command: string; access?: CommandAccess },
): Promise<boolean> {
  const threadGrants = (store.threads.state.get(thread, 'grants') ?? []).map((grant) =>
    typeof grant === 'string' ? { command: grant, access: 'host' as const, exact: true } : grant,
  );
  const storedGrants: StoredGrant[] = [...user.allow_commands, ...threadGrants];
  if (storedGrants.length === 0) return false;

  const { isCommandPattern, matchesCommandPatterns } = await import('./command-patterns.ts');
  const grants = storedGrants
    .map((grant): CommandGrant => {
      if (typeof grant !== 'string') return grant;
      if (!access) return { command: grant, access: 'unsandboxed' };
      return { command: grant, access: isCommandPattern(grant) ? 'write' : 'host' };
    })
    .filter((grant) => includesAccess(grant.access, access ?? (grant.exact ? 'host' : 'unsandboxed')));
  if (grants.some((grant) => grant.command === command)) return true;
  // Patterns are Bash syntax, which cmd.exe reads differently.
  if (process.platform === 'win32') return false;
  return matchesCommandPatterns(
    command,
    grants.filter((grant) => !grant.exact).map((grant) => grant.command),
  );
}

export function addThreadGrants(store: Store, thread: string, grants: CommandGrant[]): void {
  store.threads.state.update(thread, 'grants', (previous = []) => [...previous, ...grants]);
}
