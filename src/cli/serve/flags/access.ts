import type { Command } from 'commander';
import { collect } from '../../flag-values.ts';

export interface AccessFlags {
  readonly apiTokenFile?: string;
  readonly tlsClientCaFile?: string;
  readonly allowUnauthenticated?: boolean;
  readonly allowedHost?: readonly string[];
}

export function addAccessFlags(command: Command): void {
  command
    .optionsGroup('Callers:')
    .option('--api-token-file <file>', 'require one of the bearer tokens in this file')
    .option('--tls-client-ca-file <file>', 'require a client certificate from one of these authorities')
    .option('--allow-unauthenticated', 'listen beyond loopback with neither of the above')
    .option('--allowed-host <name>', 'a Host header to accept beside loopback names; repeatable', collect);
}
