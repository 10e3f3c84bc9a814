import { groupsOfClaims, subjectOfClaims } from '../engine/claims.ts';
import type { Caller, Claims, Principal } from '../engine/request.ts';
import { forEachInSteps } from '../policy/steps.ts';
import { inSlices } from '../runtime/slices.ts';
import type { Snapshot } from '../runtime/snapshot.ts';
import { LIMITS } from './limits.ts';
import type { MaybeAsync } from './maybe-async.ts';
import { badField, type FieldPath } from './problem.ts';
import type { PrincipalFields } from './schemas/request.ts';
import type { Service } from './service.ts';

const PRINCIPAL_FORMS = '"subject" (with optional "groups"), "claims" or "anonymous"';

function countForms({ subject, claims, anonymous }: PrincipalFields): number {
  return Number(subject !== undefined) + Number(claims !== undefined) + Number(anonymous !== undefined);
}

export function hasPrincipal(fields: PrincipalFields): boolean {
  return countForms(fields) > 0 || fields.groups !== undefined;
}

/**
 * The one way from a body's principal to a Caller. `path` says where the fields are, for errors.
 * Pass the result through `whenReady`: a principal that needs verifying may not be at hand.
 */
export function callerOf(
  _service: Service,
  { engine }: Snapshot,
  fields: PrincipalFields,
  path: FieldPath = [],
): MaybeAsync<Caller> {
  if (fields.groups !== undefined && fields.subject === undefined) {
    throw badField('invalid-principal', [...path, 'groups'], 'needs a "subject" beside it, which may be "".');
  }
  if (countForms(fields) !== 1) {
    throw badField('invalid-principal', path, `needs exactly one principal: ${PRINCIPAL_FORMS}.`);
  }
  if (fields.claims !== undefined) checkClaims(fields.claims, engine.policy.settings.scopes, path);
  return engine.caller(fields as Principal);
}

/** A Caller for each item, in order, made in slices. `callerFor` may throw to refuse the whole call. */
export async function callersOf<Item>(
  items: readonly Item[],
  callerFor: (item: Item, index: number) => MaybeAsync<Caller>,
): Promise<Caller[]> {
  const callers: MaybeAsync<Caller>[] = [];
  let waiting = false;
  await inSlices(
    forEachInSteps(items, (item) => {
      const caller = callerFor(item, callers.length);
      if (caller instanceof Promise) {
        waiting = true;
        // Should a later item throw, nothing else would ever handle this promise.
        caller.catch(() => {});
      }
      callers.push(caller);
    }),
  );
  return waiting ? Promise.all(callers as Promise<Caller>[]) : (callers as Caller[]);
}

/** Holds the claims that name identities to the limits of `subject` and `groups`. The rest are never read. */
function checkClaims(claims: Claims, scopes: readonly string[], path: FieldPath): void {
  const overLimit = (complaint: string): Error => badField('over-limit', [...path, 'claims'], complaint);
  const groups = groupsOfClaims(claims, scopes);
  if (groups.length > LIMITS.groups) throw overLimit(`has more than the limit of ${LIMITS.groups} groups.`);
  if (isTooLong(subjectOfClaims(claims).name) || groups.some(isTooLong)) {
    throw overLimit(`has a subject or group longer than the limit of ${LIMITS.nameLength} characters.`);
  }
}

function isTooLong(name: string): boolean {
  return name.length > LIMITS.nameLength;
}
