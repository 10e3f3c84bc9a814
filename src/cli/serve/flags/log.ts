import { Option, type Command } from 'commander';
import { DECISION_LOG_MODES, LOG_LEVELS } from '../../../telemetry/log-settings.ts';

export function addLogFlags(command: Command): void {
  command
    .optionsGroup('Logs:')
    .addOption(
      new Option('--log-level <level>', 'the least level to log').choices(LOG_LEVELS).default('info'),
    )
    .addOption(
      new Option('--decision-log <mode>', 'which decisions to log')
        .choices(DECISION_LOG_MODES)
        .default('off'),
    );
}
