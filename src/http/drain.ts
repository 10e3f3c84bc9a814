import { once } from 'node:events';
import type { Server } from 'node:http';
import { Server as NetServer, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Server as TlsServer } from 'node:tls';

/** How long a quiet connection is kept, in case a request is already on its way. */
const GRACE_MS = 500;

/**
 * Returns a function that stops listening and resolves when every connection has ended.
 * The server's own `close` would cut quiet connections at once, and responses that are not yet flushed.
 */
export function drainerFor(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>();
  server.on(server instanceof TlsServer ? 'secureConnection' : 'connection', (socket: Socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });

  function closeQuietConnections(): void {
    // Node does not count as idle a connection that has never sent anything.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    if ([...sockets].every((socket) => socket.writableLength === 0)) server.closeIdleConnections();
  }

  return async () => {
    await acceptWaitingConnections(server);
    const closed = once(server, 'close');
    NetServer.prototype.close.call(server);
    // Timers run before sockets are read, so let what has arrived be read first.
    const sweeper = setInterval(() => setImmediate(closeQuietConnections), GRACE_MS);
    await closed;
    clearInterval(sweeper);
  };
}

/** Closing the port resets the connections that the kernel has completed and Node has not yet taken. */
async function acceptWaitingConnections(server: Server): Promise<void> {
  const deadline = performance.now() + GRACE_MS;
  let arrived: boolean;
  server.on('connection', () => (arrived = true));
  await nextTurn();
  do {
    arrived = false;
    await nextTurn();
  } while (arrived && performance.now() < deadline);
}
