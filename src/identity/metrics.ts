import type { Registry } from 'prom-client';
import { addPolledCounters, addPolledGauge } from '../telemetry/instruments.ts';
import type { TokenVerifier } from './verifier.ts';

export function addTokenMetrics(registry: Registry, { totals, cache, issuers }: TokenVerifier): void {
  addPolledCounters(
    registry,
    'rbacd_tokens_total',
    'Tokens presented, by how their verification ended.',
    'result',
    totals,
  );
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
