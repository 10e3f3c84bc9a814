import type { Command } from 'commander';
import { LINT_COMMANDS } from './lint.ts';
import { QUERY_COMMANDS } from './query.ts';
import { REVIEW_COMMANDS } from './review.ts';
import { addServeCommand } from './serve.ts';

/**
 * Each of these only declares its flags, and imports its working code inside its action:
 * every command pays for what these files import.
 */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  addServeCommand,
  ...QUERY_COMMANDS,
  ...LINT_COMMANDS,
  ...REVIEW_COMMANDS,
];
