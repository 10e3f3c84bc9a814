import type { Command } from 'commander';

export const LINT_COMMANDS: readonly ((program: Command) => void)[] = [];
