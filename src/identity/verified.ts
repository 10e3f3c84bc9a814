import { errors } from 'jose';
import type { Claims, TokenFault } from '../engine/request.ts';
import type { Policy } from '../policy/model.ts';

/** For a token that was issued a moment ago by a clock that runs ahead. Expiry has no tolerance. */
export const CLOCK_TOLERANCE_SECONDS = 5;

/** Why a token was not accepted. `detail` is fixed wording: it never holds a part of the token. */
export interface Rejection {
  readonly fault: TokenFault;
  readonly detail: string;
}

/** One version of some keys. Whatever it verified must be verified again once it is no longer current. */
export interface KeyVersion {
  current: boolean;
}

/** A token whose signature, issuer and audience are good. Nothing in it depends on the policy. */
export interface Verified {
  readonly claims: Claims;
  readonly keys: KeyVersion;
  /** In milliseconds since 1970. */
  readonly expiresAt: number;
  /** Only for Argo CD's own tokens, which a policy can revoke and which alone may name an account. */
  readonly revocationIn?: (policy: Policy) => Rejection | undefined;
}

export function invalid(detail: string): Rejection {
  return { fault: 'invalid-token', detail };
}

export function keysUnavailable(detail: string): Rejection {
  return { fault: 'keys-unavailable', detail };
}

export const EXPIRED = invalid('The token has expired.');
export const MALFORMED = invalid('The token is not a signed JSON Web Token.');
export const OTHER_ISSUER = invalid('The token is from another issuer.');

const BAD_CLAIMS: Readonly<Record<string, string>> = {
  aud: 'The token is for another audience.',
  nbf: 'The token is not valid yet.',
};

/** jose's own messages can quote a token's header, so none is passed on. */
export function rejectionOf(error: unknown): Rejection {
  if (error instanceof errors.JWTExpired) return EXPIRED;
  if (error instanceof errors.JWTClaimValidationFailed) {
    return invalid(BAD_CLAIMS[error.claim] ?? `The token has no valid "${error.claim}" claim.`);
  }
  if (error instanceof errors.JOSEAlgNotAllowed) return invalid("The token's algorithm is not accepted.");
  if (error instanceof errors.JWKSNoMatchingKey) return invalid("The token's key is not the issuer's.");
  if (error instanceof errors.JWSInvalid || error instanceof errors.JWTInvalid) return MALFORMED;
  return invalid("The token's signature does not verify.");
}
