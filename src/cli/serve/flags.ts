import type { Command } from 'commander';
import type { LogSettings } from '../../telemetry/log-settings.ts';
import { addSourceFlags, type SourceFlags } from '../source-flags.ts';
import { addAccessFlags, type AccessFlags } from './access-flags.ts';
import { addConsoleFlags, type ConsoleFlags } from './console-flags.ts';
import { addForwardAuthFlags, type ForwardAuthFlags } from './forward-auth-flags.ts';
import { addLifecycleFlags, type LifecycleFlags } from './lifecycle-flags.ts';
import { addListenFlags, type ListenFlags } from './listen-flags.ts';
import { addLogFlags } from './log-flags.ts';
import { addPortalFlags, type PortalFlags } from './portal-flags.ts';
import { addTokenFlags, type TokenFlags } from './token-flags.ts';

export type ServeFlags = SourceFlags &
  ListenFlags &
  AccessFlags &
  TokenFlags &
  ForwardAuthFlags &
  PortalFlags &
  ConsoleFlags &
  LogSettings &
  LifecycleFlags;

export function addServeFlags(command: Command): void {
  addSourceFlags(command);
  addListenFlags(command);
  addAccessFlags(command);
  addTokenFlags(command);
  addForwardAuthFlags(command);
  addPortalFlags(command);
  addConsoleFlags(command);
  addLogFlags(command);
  addLifecycleFlags(command);
}
