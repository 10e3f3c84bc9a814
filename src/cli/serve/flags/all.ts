import type { Command } from 'commander';
import type { PortalSettings } from '../../../http/service.ts';
import type { LogSettings } from '../../../telemetry/log-settings.ts';
import { addSourceFlags, type SourceFlags } from '../../source-flags.ts';
import { addAccessFlags, type AccessFlags } from './access.ts';
import { addConsoleFlags, type ConsoleFlags } from './console.ts';
import { addForwardAuthFlags, type ForwardAuthFlags } from './forward-auth.ts';
import { addLifecycleFlags, type LifecycleFlags } from './lifecycle.ts';
import { addListenFlags, type ListenFlags } from './listen.ts';
import { addLogFlags } from './log.ts';
import { addPortalFlags } from './portal.ts';
import { addTokenFlags, type TokenFlags } from './tokens.ts';

export type ServeFlags = SourceFlags &
  ListenFlags &
  AccessFlags &
  TokenFlags &
  ForwardAuthFlags &
  PortalSettings &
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
