import type { Command } from 'commander';

export interface ConsoleFlags {
  readonly console: boolean;
}

export function addConsoleFlags(command: Command): void {
  command.optionsGroup('Console:').option('--no-console', 'do not serve the web console at /');
}
