import type { Command } from 'commander';
import { parseSeconds } from '../../flag-values.ts';

/** All in seconds. */
export interface LifecycleFlags {
  readonly maxStaleness?: number;
  readonly shutdownDelay: number;
  readonly shutdownTimeout: number;
}

export function addLifecycleFlags(command: Command): void {
  command
    .optionsGroup('Readiness and shutdown:')
    .option(
      '--max-staleness <duration>',
      'turn unready when a source is out of reach for longer',
      parseSeconds,
    )
    .option('--shutdown-delay <duration>', 'on SIGTERM, go on listening, unready, this long', parseSeconds, 0)
    .option('--shutdown-timeout <duration>', 'then wait this long for open requests', parseSeconds, 20);
}
