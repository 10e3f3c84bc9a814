import type { Command } from 'commander';

export const QUERY_COMMANDS: readonly ((program: Command) => void)[] = [];
