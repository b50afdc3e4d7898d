import type { SandboxAccess } from '../../contracts/commands.ts';

const WRITE_ERROR_PATTERN =
  /read-only file ?system|\bEROFS\b|operation not permitted|device or resource busy|\bEBUSY\b/i;
const READ_ERROR_PATTERN =
  /permission denied|\bEACCES\b|operation not permitted|can only add regular files|hash mismatch/i;
const MISSING_ERROR_PATTERN = /no such file|\bENOENT\b|not found|cannot find/i;
const NETWORK_ERROR_PATTERN =
  /\b(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b|could(?: not|n't) (?:resolve|connect)|failed to connect|name resolution|network is unreachable|connection refused|fetch failed/i;
const PRIVILEGE_ERROR_PATTERN =
  /no new privileges|must be (?:setuid|owned by uid)|new namespace|unshare failed|no usable sandbox|docker daemon|^bwrap: /im;
const MAX_NAMED_PATHS = 5;

export interface BlockContext {
  access: SandboxAccess;
  /** The workspace-relative paths of the masked files and directories. */
  maskedPaths: string[];
  isHidden(absolutePath: string): boolean;
  /** The destinations that the proxy refused during the command. */
  blockedHosts: string[];
}

/**
 * Tells the model what the sandbox probably blocked, and how to request more. The kernel reports a denial only to the
 * process, so apart from `blockedHosts` this is inferred from the error messages in `output`.
 */
export function explainBlockedAccess(output: string, context: BlockContext): string[] {
  const { access, maskedPaths, blockedHosts } = context;
  const hints: string[] = [];
  if (READ_ERROR_PATTERN.test(output) || WRITE_ERROR_PATTERN.test(output) || output.includes('Waybill withholds')) {
    const named = maskedPaths.filter((path) => output.includes(path.slice(path.lastIndexOf('/') + 1)));
    const subject = named.length > 0 ? named.slice(0, MAX_NAMED_PATHS).join(', ') : undefined;
    if (subject) {
      const remedy = access === 'host' ? '' : ' A program that needs an environment file can run with access "host".';
      hints.push(`Withheld from you, so commands cannot read, change or stage it: ${subject}.${remedy}`);
    }
  }
  if (WRITE_ERROR_PATTERN.test(output)) hints.push(WRITE_HINTS[access]);
  if (access !== 'host') {
    const hiddenPath = output
      .split('\n')
      .filter((line) => MISSING_ERROR_PATTERN.test(line) || READ_ERROR_PATTERN.test(line))
      .flatMap((line) => line.match(/(?<![\w.])\/[^\s'"`:,)]+/g) ?? [])
      .find(context.isHidden);
    if (hiddenPath)
      hints.push(`${hiddenPath} is in a directory that the sandbox hides. To read it, request access "host".`);
    if (blockedHosts.length > 0)
      hints.push(
        `Blocked ${blockedHosts.join(', ')}: not in sandbox.allow_domains. To reach it, request access "host".`,
      );
    else if (NETWORK_ERROR_PATTERN.test(output)) hints.push(NETWORK_HINTS[access]);
  }
  if (PRIVILEGE_ERROR_PATTERN.test(output))
    hints.push('If this command cannot work in a sandbox, request access "unsandboxed".');
  return hints;
}

const WRITE_HINTS: Record<SandboxAccess, string> = {
  read: 'Access "read" can write only to $TMPDIR. To change the workspace, request access "write"; for .git or other paths, "host".',
  write:
    'Access "write" cannot change .git, .waybill, agents\' settings, hard-linked files or paths outside the workspace. For those, request access "host".',
  host: 'Access "host" cannot change withheld files or Waybill\'s own, or repack git objects that include withheld ones. For those, request access "unsandboxed".',
};

const NETWORK_HINTS = {
  read: 'Access "read" has no network. To reach a background command, request the access that it has; for other hosts, "host".',
  write:
    'Access "write" reaches only servers that commands with this access started, and sandbox.allow_domains. For other hosts, request access "host".',
};
