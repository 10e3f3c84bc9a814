import { describe, expect, test } from 'vitest';
import { compile, explain, loadPolicy } from '../../src/index.ts';

const SYNC = { resource: 'applications', action: 'sync', object: 'shop/api' };

function explained(lines, principal, check = SYNC, options = {}) {
  const engine = compile(loadPolicy([{ name: 'policy.csv', text: lines.join('\n') }]), options);
  return explain(engine, engine.caller(principal), check);
}

const DEV = [
  'p, role:dev, applications, sync, shop/*, allow',
  'g, role:lead, role:dev',
  'g, org:leads, role:lead',
];
const FROZEN = [...DEV, 'p, role:frozen, applications, sync, */*, deny', 'g, agency, role:frozen'];

test('an allow is traced from claim to group to role to rule', () => {
  const { summary, rules } = explained(DEV, { claims: { sub: 'u1', groups: ['org:leads'] } });
  expect(summary).toBe('Allowed: group "org:leads" holds the allow at policy.csv:1.');
  expect(rules).toMatchObject([
    {
      file: 'policy.csv',
      line: 1,
      deciding: true,
      identity: { kind: 'group', name: 'org:leads', claim: 'groups' },
      chain: [
        { member: 'org:leads', role: 'role:lead', line: 3 },
        { member: 'role:lead', role: 'role:dev', line: 2 },
      ],
    },
  ]);
});

test('the action that was really checked is named', () => {
  const { checked } = explained(DEV, { subject: 'role:dev' }, { ...SYNC, action: 'rollback' });
  expect(checked.action).toBe('sync');
});

describe('where the semantics differ', () => {
  test.each(['strict', 'argocd'])('%s names both rules', (semantics) => {
    const { difference } = explained(FROZEN, { subject: 'u1', groups: ['org:leads', 'agency'] }, SYNC, {
      semantics,
    });
    expect(difference).toMatch(
      /"org:leads" holds the allow at policy.csv:1.*"agency" holds the deny at policy.csv:4/,
    );
    expect(difference).toContain('judges each identity alone');
  });

  test('a miswritten deny is called that', () => {
    const lines = [...DEV, 'p, role:dev, applications, sync, shop/api, Deny'];
    expect(explained(lines, { subject: 'u1', groups: ['org:leads'] }).difference).toContain('miswritten');
  });

  test('a group called admin is not trusted', () => {
    expect(explained(DEV, { subject: 'u1', groups: ['admin'] })).toMatchObject({
      reason: 'reserved-name',
      argocdAllows: true,
      rules: [{ file: '(built-in)', identity: { name: 'admin' } }],
    });
  });
});

test('a built-in rule is cited without a line number', () => {
  expect(explained(DEV, { subject: 'admin' }).summary).toMatch(/at \(built-in\)\.$/);
});

describe('near misses', () => {
  const missesOf = (...parameters) =>
    explained(...parameters).nearMisses.map(({ kind, line }) => [kind, line]);

  test('a group with rules and no g line', () => {
    const lines = ['p, devs, applications, sync, shop/*, allow'];
    expect(missesOf(lines, { subject: 'u1', groups: ['devs'] })).toEqual([['unbound-group', 1]]);
  });

  test.each(['leads', 'Org:Leads', '/leads', 'other:leads', 'oidc-leads'])(
    '%s is near org:leads',
    (group) => {
      expect(missesOf(DEV, { subject: 'u1', groups: [group] })).toEqual([['similar-group', 3]]);
    },
  );

  test('a similar group that would not help is left out', () => {
    expect(missesOf(DEV, { subject: 'u1', groups: ['leads'] }, { ...SYNC, object: 'bank/api' })).toEqual([]);
  });

  test('a rule that missed by one field, and not by two', () => {
    const lead = { subject: 'u1', groups: ['org:leads'] };
    expect(explained(DEV, lead, { ...SYNC, object: 'bank/api' }).nearMisses).toMatchObject([
      { kind: 'one-field', line: 1, message: 'Only the object missed: "shop/*" does not match "bank/api".' },
    ]);
    expect(missesOf(DEV, lead, { ...SYNC, action: 'get', object: 'bank/api' })).toEqual([]);
  });

  test('a misspelt effect', () => {
    expect(missesOf(['p, u1, applications, sync, shop/*, alow'], { subject: 'u1' })).toEqual([
      ['one-field', 1],
    ]);
  });
});
