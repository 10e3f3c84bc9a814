import { decodeJwt } from 'jose';
import type { Logger } from 'pino';
import { ARGOCD_ISSUER, type ArgocdTokens } from './argocd-tokens.ts';
import { PRINCIPAL_LIMITS } from './limits.ts';
import { verifyOidcToken, type OidcIssuer } from './oidc.ts';
import { TokenCache } from './token-cache.ts';
import { EXPIRED, invalid, MALFORMED, OTHER_ISSUER, type Rejection, type Verified } from './verified.ts';

export interface Issuers {
  readonly oidc?: OidcIssuer;
  readonly argocd?: ArgocdTokens;
}

type Outcome = Verified | Rejection;

const TOO_LONG = invalid(`The token is longer than the limit of ${PRINCIPAL_LIMITS.tokenLength} characters.`);
const ARGOCD_OFF = invalid("Argo CD's own tokens are accepted only with --argocd-secret.");
const COMPACT_JWS = /^[\w-]+\.[\w-]+\.[\w-]+$/;

/** Verifies each token once, and answers from memory for as long as that holds. */
export class TokenVerifier {
  readonly issuers: Issuers;
  readonly cache = new TokenCache();
  readonly totals = { cached: 0, verified: 0, 'invalid-token': 0, 'keys-unavailable': 0 };
  readonly #log: Logger;
  /** A page that opens asks many times at once with one new token. */
  readonly #underWay = new Map<string, Promise<Outcome>>();

  constructor(issuers: Issuers, log: Logger) {
    this.issuers = issuers;
    this.#log = log;
  }

  /** A promise only when the token is not in the cache. */
  verify(token: string): Outcome | Promise<Outcome> {
    const cached = this.cache.get(token);
    if (cached !== undefined) {
      this.totals.cached++;
      return cached;
    }
    let outcome = this.#underWay.get(token);
    if (outcome === undefined) {
      outcome = this.#verifyAndRecord(token).finally(() => this.#underWay.delete(token));
      this.#underWay.set(token, outcome);
    }
    return outcome;
  }

  async #verifyAndRecord(token: string): Promise<Outcome> {
    let outcome = await this.#askIssuer(token);
    if (!('fault' in outcome) && outcome.expiresAt <= Date.now()) outcome = EXPIRED;
    if ('fault' in outcome) {
      this.totals[outcome.fault === 'keys-unavailable' ? outcome.fault : 'invalid-token']++;
      this.#log.debug({ reason: outcome.detail }, 'token refused');
    } else {
      this.totals.verified++;
      this.cache.set(token, outcome);
    }
    return outcome;
  }

  /** The claimed issuer only picks the keys, each with its own algorithms. Verifying checks it again. */
  #askIssuer(token: string): Rejection | Promise<Outcome> {
    if (token.length > PRINCIPAL_LIMITS.tokenLength) return TOO_LONG;
    if (!COMPACT_JWS.test(token)) return MALFORMED;
    let claimed: string | undefined;
    try {
      claimed = decodeJwt(token).iss;
    } catch {
      return MALFORMED;
    }
    const { oidc, argocd } = this.issuers;
    if (claimed === ARGOCD_ISSUER) return argocd?.verify(token) ?? ARGOCD_OFF;
    return oidc !== undefined && claimed === oidc.issuer ? verifyOidcToken(token, oidc) : OTHER_ISSUER;
  }
}
