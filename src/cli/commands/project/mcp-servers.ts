import { formatTable } from '../../../app/format/table.ts';
import { listMcpServers, signInToMcpServer, signOutOfMcpServer } from '../../../app/project/mcp-servers.ts';
import type { Cli } from '../../cli.ts';
import { printToStderr } from '../../output.ts';
import { withStopSignal } from '../../stop-signal.ts';

export async function handleMcpList(cli: Cli): Promise<void> {
  const servers = await listMcpServers(cli.app, cli.location);
  const rows = servers.map(({ name, source, transport, target, trusted, signed_in }) => {
    return [name, source, transport, target, !trusted ? 'not trusted' : signed_in ? 'signed in' : 'configured'];
  });
  const emptyLine = 'No MCP server is configured. Add one under [mcp_servers.NAME] in config.toml.';
  cli.printResult({ servers }, rows.length > 0 ? formatTable(rows) : [emptyLine]);
}

export async function handleMcpLogin(cli: Cli, name: string, options: { open: boolean }): Promise<void> {
  async function showUrl(url: string): Promise<void> {
    printToStderr([`To sign in to ${name}, open this link in a browser on this machine:`, url]);
    if (options.open) await (await import('../../../server/browser.ts')).openBrowser(url, cli.env);
  }
  await withStopSignal((stop) => signInToMcpServer(cli.app, cli.location, name, { showUrl, stop }));
  cli.printResult({ server: name, signed_in: true }, [`Signed in to ${name}.`]);
}

export async function handleMcpLogout(cli: Cli, name: string): Promise<void> {
  const wasSignedIn = await signOutOfMcpServer(cli.app, cli.location, name);
  cli.printResult({ server: name, signed_in: false }, [
    wasSignedIn ? `Deleted the stored tokens of ${name}.` : `No tokens were stored for ${name}.`,
  ]);
}
