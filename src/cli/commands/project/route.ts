import { formatTable } from '../../../app/format/table.ts';
import { stopManagedServer } from '../../../app/project/managed-routes.ts';
import { listRoutes, startRoute } from '../../../app/project/routes.ts';
import type { Cli } from '../../cli.ts';

export async function handleRouteList(cli: Cli): Promise<void> {
  const routes = await listRoutes(cli.app);
  const rows = routes.map(({ name, protocol, managed, pid, problem }) => {
    const server = pid === null ? 'managed, not running' : `managed, running as process ${pid}`;
    return [name, protocol, problem?.message ?? (managed ? server : 'configured')];
  });
  cli.printResult({ routes }, formatTable(rows));
}

export async function handleRouteStart(cli: Cli, name: string): Promise<void> {
  const { state, pid } = await startRoute(cli.app, name);
  const lines = {
    started: `Started ${name} as process ${pid}. Stop it with: waybill route stop ${name}`,
    reused: `${name} is already running as process ${pid}.`,
    external: `A server that Waybill did not start already answers for ${name}.`,
  };
  cli.printResult({ route: name, state, pid }, [lines[state]]);
}

export async function handleRouteStop(cli: Cli, name: string): Promise<void> {
  const pid = await stopManagedServer(cli.app, name);
  cli.printResult({ route: name, stopped: pid !== null, pid }, [
    pid === null ? `No server that Waybill started is running for ${name}.` : `Stopped process ${pid}.`,
  ]);
}
