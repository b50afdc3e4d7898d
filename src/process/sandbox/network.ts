import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import { connect, createServer } from 'node:net';
import { createOperationError } from '../../contracts/errors.ts';
import type { Env } from '../../contracts/settings.ts';
import { SAFE_WORKING_DIRECTORY } from '../../util/installation.ts';
import { findTrustedExecutable } from '../spawn.ts';
import type { SandboxPolicy } from './policy.ts';

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1'];

/**
 * Runs inside the new network namespace and keeps it alive until Waybill disconnects. It passes a listening socket for
 * each port to Waybill, which accepts the connections from outside the namespace.
 */
const NAMESPACE_HOLDER_SCRIPT = `
process.on('message', () => {}).on('disconnect', () => process.exit());
for (const port of process.argv.slice(1).map(Number)) {
  const server = require('node:net').createServer().listen(port, '127.0.0.1', () =>
    process.send({ pid: process.pid, port }, server, () => server.close()));
}`;

/** The network that one thread's commands with write access share. */
export interface SandboxNetwork {
  /** On Linux, the prefix that runs a program in the network namespace. */
  joinArgv?: string[];
  proxyPort?: number;
  /** The variables that send HTTP clients to the proxy. */
  env: Env;
  /** Returns and clears the destinations that the proxy refused. */
  takeBlockedHosts(): string[];
  close(): void;
}

/**
 * Opens a network with its own loopback. An allowed loopback port such as `localhost:5432` is forwarded to the host,
 * for any protocol. Other allowed hosts are reached through an HTTP proxy.
 */
export async function openSandboxNetwork(
  program: string,
  { allowDomains, root }: SandboxPolicy,
  env: Env,
): Promise<SandboxNetwork> {
  const blockedHosts = new Set<string>();
  const proxy =
    allowDomains.length > 0
      ? (await import('./proxy.ts')).createDomainProxy(allowDomains, env, blockedHosts)
      : undefined;
  const forwardedPorts = new Map(
    allowDomains.flatMap((entry) => {
      const [host = '', port] = entry.split(':');
      return port && LOOPBACK_HOSTS.includes(host) ? [[Number(port), host] as const] : [];
    }),
  );
  const { servers, joinArgv, release } =
    process.platform === 'linux'
      ? await listenInNamespace(program, [0, ...forwardedPorts.keys()], findTrustedExecutable('nsenter', env, root))
      : await listenOnHost();

  const sockets = new Set<Socket>();
  for (const [port, server] of servers) {
    server.unref().on('connection', (socket) => {
      sockets.add(socket.on('close', () => sockets.delete(socket)).on('error', () => {}));
      if (port !== 0) forwardConnection(socket, forwardedPorts.get(port)!, port);
      else if (proxy) proxy.emit('connection', socket);
      else socket.destroy();
    });
  }
  const proxyPort = proxy && (servers.get(0)!.address() as AddressInfo).port;
  return {
    joinArgv,
    proxyPort,
    env: proxyPort ? buildProxyEnv(proxyPort, allowDomains) : {},
    takeBlockedHosts() {
      const hosts = [...blockedHosts];
      blockedHosts.clear();
      return hosts;
    },
    close() {
      for (const server of servers.values()) server.close();
      for (const socket of sockets) socket.destroy();
      release?.();
    },
  };
}

/** Listening sockets by requested port, where 0 is the proxy's. */
interface Listeners {
  servers: Map<number, Server>;
  joinArgv?: string[];
  release?(): void;
}

async function listenOnHost(): Promise<Listeners> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { servers: new Map([[0, server]]) };
}

async function listenInNamespace(bubblewrap: string, ports: number[], nsenter: string | null): Promise<Listeners> {
  if (!nsenter) {
    const message = 'Background commands and allow_domains require nsenter, which is not on PATH.';
    throw createOperationError('sandbox_failed', message, 'Install the util-linux package.');
  }
  const isolation = ['--unshare-user', '--unshare-net', '--die-with-parent', '--cap-add', 'CAP_NET_BIND_SERVICE'];
  const holder = spawn(
    bubblewrap,
    [...isolation, '--dev-bind', '/', '/', process.execPath, '-e', NAMESPACE_HOLDER_SCRIPT, ...ports.map(String)],
    { cwd: SAFE_WORKING_DIRECTORY, env: {}, detached: true, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] },
  );
  const servers = new Map<number, Server>();
  const pid = await new Promise<number>((resolve, reject) => {
    let stderr = '';
    holder.stderr!.on('data', (chunk: Buffer) => (stderr += chunk));
    holder.on('message', (message: { pid: number; port: number }, server) => {
      if (servers.set(message.port, server as Server).size === ports.length) resolve(message.pid);
    });
    holder.on('error', reject).on('close', () => {
      reject(createOperationError('sandbox_failed', `The sandbox's network could not be created: ${stderr.trim()}`));
    });
  });
  return {
    servers,
    joinArgv: [nsenter, '--target', String(pid), '--user', '--net', '--preserve-credentials', '--'],
    release: () => void holder.kill('SIGKILL'),
  };
}

function forwardConnection(socket: Socket, host: string, port: number): void {
  socket.allowHalfOpen = true;
  const upstream = connect({ host, port, allowHalfOpen: true }).on('error', () => socket.destroy());
  socket.on('close', () => upstream.destroy());
  socket.pipe(upstream).pipe(socket);
}

function buildProxyEnv(port: number, allowDomains: string[]): Env {
  const url = `http://127.0.0.1:${port}`;
  // A loopback name that is allowed without a port means the host's loopback, which only the proxy can reach.
  const direct = [...LOOPBACK_HOSTS.filter((host) => !allowDomains.includes(host)), '::1'].join();
  const variables = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct };
  const lowercaseVariables = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...variables, ...Object.fromEntries(lowercaseVariables), NODE_USE_ENV_PROXY: '1' };
}
