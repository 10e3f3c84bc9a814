import type { Command } from 'commander';

export const REVIEW_COMMANDS: readonly ((program: Command) => void)[] = [];
