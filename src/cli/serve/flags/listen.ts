import type { Command } from 'commander';
import { parsePort } from '../../flag-values.ts';

export interface ListenFlags {
  readonly host: string;
  readonly port: number;
  readonly tlsCertFile?: string;
  readonly tlsKeyFile?: string;
}

export function addListenFlags(command: Command): void {
  command
    .optionsGroup('Listening:')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port; 0 picks a free one', parsePort, 8080)
    .option('--tls-cert-file <file>', 'serve HTTPS with this PEM certificate chain')
    .option('--tls-key-file <file>', "the certificate's PEM key");
}
