import { InvalidArgumentError, type Command, type Option } from 'commander';
import { usageError } from './exit.ts';
import { collect, parseBoolean } from './flag-values.ts';

/** `--api-token-file` has RBACD_API_TOKEN_FILE, and `--no-x` has RBACD_X. */
function variableOf(option: Option): string {
  const name = option.negate ? option.name().replace(/^no-/, '') : option.name();
  return `RBACD_${name.toUpperCase().replaceAll('-', '_')}`;
}

/**
 * Gives every flag declared so far an environment variable, which the command line overrides.
 * Commander's own `env` would take RBACD_ALLOW_UNAUTHENTICATED=false to mean true.
 */
export function readFlagsFromEnvironment(command: Command, environment = process.env): void {
  for (const option of command.options) option.description += ` [$${variableOf(option)}]`;
  command.hook('preAction', () => {
    for (const option of command.options) {
      const key = option.attributeName();
      const variable = variableOf(option);
      const text = environment[variable]?.trim();
      if (!text || isServiceLink(variable, text) || command.getOptionValueSource(key) === 'cli') continue;
      try {
        command.setOptionValueWithSource(key, valueOf(option, text), 'env');
      } catch (error) {
        if (!(error instanceof InvalidArgumentError)) throw error;
        throw usageError(`${variable} cannot be ${JSON.stringify(text)}.`, error.message);
      }
    }
  });
}

/** Kubernetes sets RBACD_PORT=tcp://… in every pod beside a Service that is named rbacd. */
function isServiceLink(variable: string, text: string): boolean {
  return variable === 'RBACD_PORT' && text.startsWith('tcp://');
}

function valueOf(option: Option, text: string): unknown {
  if (option.isBoolean() || option.negate) return parseBoolean(text);
  if (option.parseArg === collect) return text.split(/\s*,\s*/).filter((item) => item !== '');
  return option.parseArg ? option.parseArg<unknown>(text, undefined) : text;
}
