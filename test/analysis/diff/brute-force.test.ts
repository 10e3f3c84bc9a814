import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { underBoth } from '../../../src/analysis/decisions.ts';
import { diffPolicies } from '../../../src/analysis/diff/diff.ts';
import {
  edited,
  edits,
  engineOfWorld,
  EVERY_CHECK,
  everyPrincipal,
  isBeyondProver,
  PROPERTY,
  worlds,
} from '../prover/worlds.ts';

const PRINCIPALS = everyPrincipal(2);

function kindOf(semantics, before, after) {
  const [was, is] = [underBoth(before)[semantics], underBoth(after)[semantics]];
  return was === is ? undefined : is ? 'gained' : 'lost';
}

function* everyDifference(old, next, semantics) {
  for (const principal of PRINCIPALS) {
    const [before, after] = [old.caller(principal), next.caller(principal)];
    for (const { resource, action, object } of EVERY_CHECK) {
      const kind = kindOf(
        semantics,
        before.decide(resource, action, object),
        after.decide(resource, action, object),
      );
      if (kind) yield { kind, ...principal, resource, action, object };
    }
  }
}

const isTokenWithGroups = ({ subject, groups }) => subject?.startsWith('proj:') && groups.length > 0;
const onlyName = ({ subject, groups }) =>
  subject === 'nobody' && groups.length === 1 ? groups[0] : groups?.length === 0 ? subject : undefined;

/** A difference for a caller with one name is listed under that name, unless everyone shares it. */
function isListed(difference, changes) {
  const name = onlyName(difference);
  const speaksFor = ({ kind, name: listed }) =>
    listed === name ||
    kind === 'everyone' ||
    (name === '' && kind === 'anonymous') ||
    (name.startsWith('proj:') && listed === 'proj:other:token');
  return changes.some(
    ({ kind, who }) => kind === difference.kind && (name === undefined || speaksFor(who[0])),
  );
}

describe.each(['strict', 'argocd'])('a diff under %s', (semantics) => {
  it('agrees with asking every caller every request', { timeout: 600_000 }, () => {
    const verdicts = { equivalent: 0, different: 0, unknown: 0 };
    fc.assert(
      fc.property(worlds, edits, fc.boolean(), (world, changes, directGroupGrants) => {
        const [old, next] = [world, edited(world, changes)].map((one) =>
          engineOfWorld(one, { semantics, directGroupGrants }),
        );
        const diff = diffPolicies(old, next);
        verdicts[diff.verdict]++;
        for (const [under, listed] of [
          [semantics, diff.changes],
          ['argocd', diff.argocdChanges],
        ]) {
          for (const { kind, witness } of listed)
            expect(kindOf(under, old.decide(witness), next.decide(witness))).toBe(kind);
        }
        if (diff.unknowns.length > 0) {
          expect(isBeyondProver(world) || isBeyondProver(edited(world, changes))).toBe(true);
          expect(diff.unknowns.filter(({ reason }) => reason === 'unconfirmed')).toEqual([]);
          if (diff.verdict === 'equivalent') expect([...everyDifference(old, next, semantics)]).toEqual([]);
          return;
        }
        const missed = (under, listed) =>
          [...everyDifference(old, next, under)].find((difference) =>
            isTokenWithGroups(difference)
              ? under === semantics && listed.length === 0
              : !isListed(difference, listed),
          );
        expect(missed(semantics, diff.changes)).toBeUndefined();
        if (semantics === 'strict')
          expect(missed('argocd', [...diff.changes, ...diff.argocdChanges])).toBeUndefined();
      }),
      PROPERTY,
    );
    expect(Math.min(verdicts.equivalent, verdicts.different)).toBeGreaterThan(PROPERTY.numRuns / 8);
  });
});
