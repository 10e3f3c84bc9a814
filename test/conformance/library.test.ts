import { expect, test } from 'vitest';
import { compile, loadPolicy } from '../../src/index.ts';
import { scenarios } from './vectors.ts';

test.each(scenarios)('$name', ({ sources, cases }) => {
  const policy = loadPolicy(sources);
  const strictEngine = compile(policy);
  const argocdEngine = compile(policy, { semantics: 'argocd' });
  const wrong = cases.filter(({ request, argocd, strict }) => {
    const differs = argocd !== strict || undefined;
    const [byStrict, byArgocd] = [strictEngine.decide(request), argocdEngine.decide(request)];
    return (
      byStrict.allowed !== strict ||
      byArgocd.allowed !== argocd ||
      byStrict.argocdAllows !== differs ||
      byArgocd.strictRefuses !== differs
    );
  });
  expect(cases.length).toBeGreaterThan(0);
  expect(wrong).toEqual([]);
});
