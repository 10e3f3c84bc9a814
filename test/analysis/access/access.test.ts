import fc from 'fast-check';
import { expect, test } from 'vitest';
import { permissionsOf } from '../../../src/analysis/access/permissions.ts';
import { whoCan } from '../../../src/analysis/access/who-can.ts';
import { underBoth } from '../../../src/analysis/decisions.ts';
import { asGroup, asSubject, identitiesOf } from '../../../src/analysis/identities.ts';
import { compile, loadPolicy } from '../../../src/index.ts';
import { checks, policySources, principals } from '../../engine/arbitraries.ts';

const engineOf = (...lines) => compile(loadPolicy([{ name: 'policy.csv', text: lines.join('\n') }]));
const SYNC = { resource: 'applications', action: 'sync', object: 'shop/api' };
const someChecks = fc.array(checks, { minLength: 8, maxLength: 8 });

test('a name is listed as what it can be', () => {
  const engine = engineOf('p, ann, logs, get, */*, allow', 'g, devs, builders', 'g, someone, proj:shop:ci');
  expect(identitiesOf(engine).map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'everyone everyone',
    'group devs',
    'group someone',
    'user ann',
    'account admin',
    'role builders',
    'role role:admin',
    'role role:readonly',
    'project-role proj:shop:ci',
  ]);
  expect(identitiesOf(engine)[1].principal).toEqual({ subject: 'someone-2', groups: ['devs'] });
});

test('who-can gives chains, denies and what only Argo CD allows', () => {
  const engine = engineOf(
    'p, role:dev, applications, sync, shop/*, allow',
    'p, interns, applications, sync, */*, Deny',
    'p, temps, applications, sync, */*, deny',
    'g, role:lead, role:dev',
    'g, leads, role:lead',
    'g, interns, role:dev',
  );
  const answer = whoCan(engine, SYNC);
  const [interns, leads] = answer.grantees;
  expect(interns).toMatchObject({
    name: 'interns',
    allowed: false,
    argocdOnly: expect.stringContaining('miswritten'),
  });
  expect(leads).toMatchObject({ allowed: true, rules: [{ line: 1, chain: [{ line: 5 }, { line: 4 }] }] });
  expect(answer.denied).toMatchObject([{ name: 'temps', rules: [{ line: 3 }] }]);
  expect(answer.lookalikeGroups).toEqual(['admin', 'role:admin', 'role:lead']);
  expect(structuredClone(answer)).toEqual(answer);
});

test('who-can lists exactly those whom decide allows, as a subject or as a group', () => {
  let found = 0;
  fc.assert(
    fc.property(policySources, someChecks, fc.boolean(), (sources, asked, directGroupGrants) => {
      const engine = compile(loadPolicy(sources), { directGroupGrants });
      for (const check of asked) {
        const { grantees, lookalikeGroups } = whoCan(engine, check);
        const answer = (principal) => underBoth(engine.decide({ ...principal, ...check }));
        for (const { principal, allowed, argocdOnly } of grantees)
          expect(answer(principal)).toEqual({ argocd: true, strict: allowed && !argocdOnly });
        found += grantees.length;
        const everyone = grantees.some(({ kind }) => kind === 'everyone');
        expect(everyone).toBe(answer(asSubject('nobody')).argocd);
        const listed = new Set([...grantees.map(({ name }) => name), ...lookalikeGroups]);
        const missed = engine.tables.names.texts.filter(
          (name) =>
            !everyone &&
            name !== '' &&
            !listed.has(name) &&
            (answer(asSubject(name)).argocd || answer(asGroup(name, 'nobody')).argocd),
        );
        expect(missed).toEqual([]);
      }
    }),
    { seed: 7, numRuns: 150 },
  );
  expect(found).toBeGreaterThan(1000);
});

test('permissions hold every request that either semantics allows, and the rule that decides it', () => {
  let allowed = 0;
  fc.assert(
    fc.property(policySources, principals, someChecks, (sources, principal, asked) => {
      const engine = compile(loadPolicy(sources), { semantics: 'argocd' });
      const { access, rules } = permissionsOf(engine, principal);
      for (const { resource, action, object } of asked) {
        const decision = engine.decide({ ...principal, resource, action, object });
        const isWellFormed = resource === 'gpgkeys' || object.includes('/') !== (resource === 'projects');
        if (!decision.allowed) continue;
        expect(rules.filter(({ ignored }) => !ignored).map(({ text }) => text)).toContain(
          decision.rule!.text,
        );
        if (!isWellFormed || (action !== 'get' && resource !== 'applications')) continue;
        const column = { rollback: ['rollback', 'sync'], 'delete/apps/Pod': ['delete/*'] }[action] ?? [
          action,
        ];
        const there = access.filter(({ scopes }) =>
          scopes.some((scope) => scope.kind !== 'project' || scope.name === object.split('/')[0]),
        );
        expect(
          there
            .flatMap(({ operations }) => operations)
            .some((one) => one.resource === resource && column.includes(one.action)),
        ).toBe(true);
        allowed++;
      }
    }),
    { seed: 8, numRuns: 100 },
  );
  expect(allowed).toBeGreaterThan(50);
});
