import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** Returns a loopback port that was free at the time of the call, for a program that needs its port in advance. */
export async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
