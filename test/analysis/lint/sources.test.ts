import { describe, expect, it } from 'vitest';
import { appProject, configMap, yaml } from '../../policy/samples.ts';
import { BOUND, brief, lintFiles, lintLines, loud, p } from './support.ts';

const own = (fields) => p(fields, 'proj:shop:dev');
const SYNC = own('applications, sync, shop/*');
const codesOf = (findings) => loud(findings).map((text) => text.replace(/^\d+ /, ''));
const REJECTED = ['warning project-role-rejected'];

describe('AppProject roles', () => {
  it.each<[object, string[]]>([
    [{}, []],
    [{ groups: [] }, []],
    [{ groups: ['"CN=ops,DC=example"'] }, []],
    [{ policies: [own('exec, *, shop/apps/api-*'), own('applications, action/*, shop/*')] }, []],
    [{ policies: [own('applications, sync, */*')] }, REJECTED],
    [{ policies: [own('*, get, shop/*')] }, REJECTED],
    [{ policies: [own('projects, get, shop')] }, REJECTED],
    [{ policies: [own('applications, "{get,sync}", shop/*')] }, REJECTED],
    [{ policies: [p('applications, sync, shop/*', 'role:admin')] }, REJECTED],
    [{ policies: [SYNC, 'g, ops, proj:shop:dev'] }, REJECTED],
    [{ policies: [SYNC, SYNC] }, REJECTED],
    [{ groups: ['devs', 'devs'] }, REJECTED],
    [{ name: 'dev.ops', policies: [] }, REJECTED],
    [{ policies: [own('applications, sync, bank/*')] }, ['error outside-project']],
    [{ policies: [own('accounts, get, *')] }, ['error outside-project']],
    [{ policies: [own('applications, list, shop/*')] }, ['error unknown-action']],
    [{ policies: ['p, proj:shop:dev, applications, sync, shop/*'] }, ['error project-dropped']],
    [{ groups: ['CN=ops,DC=example'] }, ['error project-dropped']],
  ])('judges %j', (role, expected) => {
    expect(codesOf(lintFiles({ 'shop.yaml': yaml(appProject('shop', role)) }))).toEqual(expected);
  });

  it('reports a second role of the same name', () => {
    const project = appProject('shop');
    project.spec.roles.push({ name: 'dev', policies: [], groups: [] });
    expect(codesOf(lintFiles({ 'shop.yaml': yaml(project) }))).toEqual(REJECTED);
  });
});

describe('settings', () => {
  const operator = (rbac) => yaml({ apiVersion: 'argoproj.io/v1beta1', kind: 'ArgoCD', spec: { rbac } });

  it('warns when the operator is left to choose the default role', () => {
    expect(codesOf(lintFiles({ 'a.yaml': operator({ policy: '' }) }))).toEqual([
      'warning operator-default-policy',
    ]);
    expect(lintFiles({ 'a.yaml': operator({ defaultPolicy: '' }) })).toEqual([]);
  });

  it.each([{ 'policy.matchMode': 'Regex' }, { 'policy.team': BOUND }, { defaultPolicy: 'role:readonly' }])(
    'warns of %j',
    (rbac) => expect(codesOf(lintLines([], { rbac }))).toEqual(['warning ignored-input']),
  );

  it('warns of an account whose name has a dot', () => {
    expect(codesOf(lintLines([], { cm: { 'accounts.ines.silva': 'login' } }))).toEqual([
      'warning ignored-input',
    ]);
  });

  it('warns near 1 MiB, in a ConfigMap or in CSV', () => {
    const text = `g, devs, role:admin\n${`# ${'x'.repeat(900)}\n`.repeat(1000)}`;
    for (const files of [{ 'policy.csv': text }, { 'cm.yaml': yaml(configMap({ 'policy.csv': text })) }])
      expect(codesOf(lintFiles(files))).toEqual(['warning configmap-size']);
  });
});

describe('ignore comments', () => {
  const BAD = p('applications, list, shop/*');

  it('silence the next line, past other comments, and no other line', () => {
    const lines = [
      '# rbacd:ignore unknown-action -- our proxy asks for it',
      '# more',
      BAD,
      p('logs, tail, shop/*'),
      BOUND,
    ];
    expect(lintLines(lines).map(brief)).toEqual(['4 error unknown-action']);
  });

  it('silence a whole file, and no other file', () => {
    const findings = lintLines([BAD, BOUND, '#rbacd:ignore-file unknown-action'], {
      files: { 'b.csv': BAD },
    });
    expect(findings).toMatchObject([{ file: 'b.csv', code: 'unknown-action' }]);
  });

  it('are reported when they silence nothing', () => {
    const findings = lintLines(['# rbacd:ignore wrong-object, unknown-acton', BAD, '# rbacd:ignore', BOUND]);
    expect(findings.map(brief)).toEqual([
      '1 warning unused-ignore',
      '1 info unused-ignore',
      '2 error unknown-action',
      '3 warning unused-ignore',
    ]);
    expect(findings[0].fix).toBe('Write unknown-action.');
  });

  it.each(['\n', '\r\n'])('work as YAML comments, above a line or at its end (%j)', (lineEnd) => {
    const text = `kind: ConfigMap
metadata: { name: argocd-rbac-cm }
data:
  # rbacd:ignore broad-grant
  # It is a laptop.
  policy.default: role:admin
  policy.csv: |
    # rbacd:ignore undefined-role
    g, later, role:later
---
kind: AppProject
metadata: { name: shop }
spec:
  roles:
    - name: dev
      policies:
        # rbacd:ignore outside-project
        - ${own('applications, sync, bank/*')}
        - ${own('applications, list, shop/*')} # rbacd:ignore unknown-action -- ours
        - ${own('applications, tail, shop/*')}
`.replaceAll('\n', lineEnd);
    expect(lintFiles({ 'all.yaml': text }).map(brief)).toEqual(['20 error unknown-action']);
  });
});
