import { allowFileSecrets, revokeFileSecrets } from '../../../app/context/allow-secrets.ts';
import type { Cli } from '../../cli.ts';

export async function handleAllow(cli: Cli, rawPath: string, options: { revoke?: boolean }): Promise<void> {
  if (options.revoke) {
    const result = await revokeFileSecrets(cli.app, cli.location, rawPath);
    const { path, revoked } = result;
    return cli.printResult(result, [
      revoked > 0 ? `The credentials in ${path} are no longer allowed.` : `No credential was allowed in ${path}.`,
    ]);
  }
  const { path, findings } = await allowFileSecrets(cli.app, cli.location, rawPath);
  cli.printResult(
    { path, findings: findings.map(({ rule, line }) => ({ rule, line })) },
    findings.length > 0
      ? [`${path} can now be sent, with:`, ...findings.map(({ rule, line }) => `  line ${line}: ${rule}`)]
      : [`No credential was found in ${path}.`],
  );
}
