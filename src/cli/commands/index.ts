import type { Command } from 'commander';
import { addServeCommand } from './serve.ts';

/**
 * Each of these only declares its flags, and imports its working code inside its action:
 * every command pays for what these files import.
 */
export const COMMANDS: readonly ((program: Command) => void)[] = [addServeCommand];
