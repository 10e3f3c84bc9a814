import { setTimeout as sleep } from 'node:timers/promises';
import closeWithGrace from 'close-with-grace';
import { drainerFor } from '../../http/drain.ts';
import type { App, Service } from '../../http/service.ts';
import type { LifecycleFlags } from './flags/lifecycle.ts';

/** How long the last log lines may wait for a stalled reader. */
const LOG_FLUSH_MS = 2000;

/** On SIGTERM or SIGINT: turn unready, finish every accepted request, and exit. Call it before listening. */
export function drainOnSignal(app: App, service: Service, flags: LifecycleFlags): void {
  const { log, logOutput } = service.telemetry;
  const drain = drainerFor(app.server);
  closeWithGrace(
    {
      delay: (flags.shutdownDelay + flags.shutdownTimeout) * 1000,
      // SIGHUP reloads. SIGUSR2 is left to Node's diagnostic reports.
      skip: ['SIGHUP', 'SIGUSR2', 'beforeExit'],
    },
    async ({ signal, err }) => {
      if (err) log.fatal({ err }, 'stopping after an internal error');
      else log.info({ signal }, 'draining');
      service.draining = true;
      await sleep(flags.shutdownDelay * 1000);
      await drain();
      log.info('stopped');
      await Promise.race([logOutput.flush(), sleep(LOG_FLUSH_MS)]);
    },
  );
}
