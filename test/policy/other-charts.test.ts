import { expect, test } from 'vitest';
import { ALLOW, codes, problemsOf, yaml } from './samples.ts';

test("another chart's admin settings are not taken for Argo CD's", () => {
  const values = (admin) => ({ 'p.csv': ALLOW, 'values.yaml': yaml({ server: { config: { admin } } }) });
  expect(problemsOf(values({ user: 'root' }))).toEqual([]);
  expect(codes(problemsOf(values({ enabled: false })))).toEqual(['misplaced-field']);
});
