import { expect, test } from 'vitest';
import { BOUND, lintLines, loud, p, withCode } from './support.ts';

test.each([
  [['1 warning misread-class'], 'logs, get, [^p]*/*'],
  [['1 warning misread-class'], 'logs, get, shop/[ab-d]*'],
  [['1 warning misread-class'], 'clusters, get, https://[fd00::1]:6443'],
  [[], 'logs, get, [!p]*/*'],
  [[], 'logs, get, shop/[!a-d]*'],
  [[], 'logs, get, shop/[abc]*'],
  [[], String.raw`clusters, get, https://\[fd00::1\]:6443`],
  [[], 'repositories, get, https://example.com/a%2F%C3%A9'],
])('finds %j in %s', (expected, fields) => {
  expect(loud(lintLines([p(fields), BOUND]))).toEqual(expected);
});

test.each([
  [['1 info glob-library-bug'], 'shop/*/api'],
  [[], 'shop/*-api'],
  [[], '*/ns/*'],
])('finds %j in the ends of %s', (expected, object) => {
  expect(withCode(lintLines([p(`logs, get, ${object}`), BOUND]), 'glob-library-bug')).toEqual(expected);
});

test.each([
  [['1 error subject-wildcard'], 'team-?'],
  [['1 error subject-wildcard'], 'team-[0-9]'],
  [['1 warning unrendered-placeholder'], '%ADMIN_GROUP%'],
  [[], '[SG] Who is on call?'],
])('finds %j in the group %s', (expected, group) => {
  expect(loud(lintLines([`g, ${group}, role:admin`]))).toEqual(expected);
});

test('finds scopes with a comma missing', () => {
  const codes = (scopes) => lintLines(['g, ops, role:admin'], { rbac: { scopes } }).map(({ code }) => code);
  expect([codes('[groups email]'), codes('[groups, email]')]).toEqual([['subject-outside-scopes'], []]);
});
