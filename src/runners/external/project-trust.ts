// Some agents run a project's hooks, servers and plugins, and use its model endpoints, without a trust check of their
// own.
import { parseJsonc } from '../../context/instructions/effective/agent-settings.ts';
import { listRuleFiles, createRootScan } from '../../context/instructions/effective/scan.ts';
import type { RuleReadResult } from '../../context/instructions/rules/reader.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { TrustRequest } from '../../contracts/trust.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import { computeTrustDigest } from '../../config/trust-digest.ts';
import type { AgentAdapter } from './adapter.ts';
import { isRecord } from '../../process/json-lines.ts';

type ProjectConfigConsumer = Pick<AgentAdapter, 'label' | 'obeys'>;

const MAX_DETAIL_CHARS = 300;
const MAX_LISTED_FILES = 5;

/** Returns one trust request for each workspace file that the agent would apply. */
export async function loadAgentTrustRequests(
  { label, obeys }: ProjectConfigConsumer,
  scope: WorkspaceContext,
): Promise<(TrustRequest & { path: string })[]> {
  if (!obeys) return [];
  const scan = createRootScan(scope);
  const paths = [
    ...obeys.files.filter(scan.reader.has),
    ...obeys.directories.flatMap((directory) => listRuleFiles(scan, directory)),
  ];
  const trustRequests = await Promise.all(
    paths.map(async (path) => {
      const details = findSettingsNeedingTrust(await scan.reader.read(path), obeys.safeKeys);
      return details ? [{ ...details, what: `${path}, for ${label}`, path }] : [];
    }),
  );
  return trustRequests.flat();
}

export async function findUntrustedConfigBlocker(
  adapter: ProjectConfigConsumer,
  scope: WorkspaceContext,
): Promise<Blocker | null> {
  const trustRequests = (await loadAgentTrustRequests(adapter, scope)).filter(
    (trustRequest) => !scope.trusted.includes(computeTrustDigest(trustRequest)),
  );
  if (trustRequests.length === 0) return null;
  const paths = trustRequests.slice(0, MAX_LISTED_FILES).map(({ path }) => path);
  const { kind, root } = scope.workspace;
  return {
    code: 'untrusted',
    message: `${adapter.label} would load untrusted project files, which can make it run programs without approval: ${paths.join(', ')}.`,
    remedy: `Review and allow them with: waybill ${kind === 'worktree' ? `-C "${root}" ` : ''}trust`,
  };
}

/**
 * Returns what must be trusted in `file`, or null if nothing. Every key outside `safeKeys` needs trust, including keys
 * that a later agent release adds.
 */
function findSettingsNeedingTrust(
  file: RuleReadResult,
  safeKeys: string[],
): Pick<TrustRequest, 'detail' | 'binding'> | null {
  if (!file.ok) return { detail: file.omission.message, binding: String(file.size) };
  const settings = parseJsonc(file.text);
  if (!isRecord(settings)) return { detail: 'the whole file', binding: file.digest };
  const unsafeEntries = Object.entries(settings).filter(([key]) => !safeKeys.includes(key));
  if (unsafeEntries.length === 0) return null;
  const binding = JSON.stringify(Object.fromEntries(unsafeEntries));
  const detail =
    binding.length > MAX_DETAIL_CHARS ? `${binding.slice(0, MAX_DETAIL_CHARS)}… (read the file for the rest)` : binding;
  return { detail, binding };
}
