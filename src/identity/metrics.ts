import { Counter, type Registry } from 'prom-client';
import { addPolledGauge } from '../telemetry/instruments.ts';
import type { TokenVerifier } from './verifier.ts';

export function addTokenMetrics(registry: Registry, { totals, cache, issuers }: TokenVerifier): void {
  new Counter({
    name: 'rbacd_tokens_total',
    help: 'Tokens presented, by how their verification ended.',
    labelNames: ['result'],
    registers: [registry],
    collect() {
      this.reset();
      for (const [result, total] of Object.entries(totals)) this.inc({ result }, total);
    },
  });
  addPolledGauge(registry, 'rbacd_token_cache_entries', 'Verified tokens in memory.', () => cache.size);
  const keys = issuers.oidc?.keys;
  if (keys === undefined) return;
  addPolledGauge(registry, 'rbacd_oidc_keys', "The issuer's keys in use.", () => keys.set?.size ?? 0);
  addPolledGauge(
    registry,
    'rbacd_oidc_keys_last_fetch_failed',
    "1 while the last attempt to read the issuer's keys has failed.",
    () => Number(keys.inDoubt),
  );
}
