import { join } from 'node:path';
import { ROOT, startServer, type Server } from '../support/processes.ts';

/** Fastify deciding nothing: `/v1/enforce`, `/v1/enforce/batch`, and an empty 200 for any GET. */
export function startEmptyServer(): Promise<Server> {
  const script = join(ROOT, 'bench', 'peers', 'empty-server.js');
  return startServer({ command: (port) => [process.execPath, script, `${port}`], readyPath: '/' });
}
