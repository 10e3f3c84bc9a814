import { Option, type Command } from 'commander';

/** Adds `--format`. The first format is the default. */
export function addFormatOption(command: Command, formats: readonly [string, ...string[]]): Command {
  return command.addOption(
    new Option('--format <name>', 'how to write the result').choices(formats).default(formats[0]),
  );
}
