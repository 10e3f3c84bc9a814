import type { Command } from 'commander';
import { collect, parseSeconds } from '../../flag-values.ts';

export interface TokenFlags {
  readonly oidcIssuer?: string;
  readonly oidcAudience?: readonly string[];
  readonly jwksFile?: string;
  /** In seconds. */
  readonly jwksRefresh: number;
  readonly jwksMaxAge: number;
  readonly argocdSecret?: string;
}

export function addTokenFlags(command: Command): void {
  command
    .optionsGroup("End users' tokens:")
    .option('--oidc-issuer <url>', "verify this issuer's tokens")
    .option('--oidc-audience <name>', 'an audience that tokens may have; repeatable', collect)
    .option('--jwks-file <file>', "take the issuer's keys from this file, not by discovery")
    .option('--jwks-refresh <duration>', 'how often to fetch the keys', parseSeconds, 60)
    .option('--jwks-max-age <duration>', 'how long to use them while the issuer is away', parseSeconds, 3600)
    .option('--argocd-secret <path>', "verify Argo CD's own tokens by this mounted Secret or its manifest");
}
