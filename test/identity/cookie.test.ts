import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tokenInCookies } from '../../src/identity/cookie.ts';
import { asCookies } from './support.ts';

const SEED = { seed: 4, numRuns: 500 };
const OTHERS = ['theme=dark', 'xargocd.token=1', 'argocd.tokens=2', 'a=argocd.token=3', 'argocd.token-999=4'];

it.each([
  ['', ''],
  ['argocd.token=', ''],
  ['argocd.token-1=b', ''],
  ['argocd.token="a"', 'a'],
  ['argocd.token=a; argocd.token=b', 'b'],
  ['argocd.token=1:a; argocd.token-1=stale', 'a'],
  ['argocd.token=3:a; argocd.token-2=c', '3:a'],
  ['argocd.token=99999999999999:a', '99999999999999:a'],
  ['argocd.token=x:a', 'x:a'],
])('reads %j as %j', (header, token) => {
  expect(tokenInCookies(header)).toBe(token);
});

it('joins any token from its chunks, in any order and company', () => {
  const written = fc
    .tuple(fc.stringMatching(/^[\w.-]{1,200}$/, { size: 'max' }), fc.integer({ min: 1, max: 60 }))
    .chain(([token, size]) => {
      const cookies = [...asCookies(token, size), ...OTHERS];
      return fc.tuple(fc.constant(token), fc.shuffledSubarray(cookies, { minLength: cookies.length }));
    });
  const joins = fc.property(written, fc.constantFrom(';', '; '), ([token, cookies], separator) => {
    expect(tokenInCookies(cookies.join(separator))).toBe(token);
  });
  fc.assert(joins, SEED);
});

it('makes no more of any header than it holds', () => {
  const unit = fc.constantFrom('argocd.token', '-1', '=', ';', ' ', ':', '"', '2', '9', 'a', 'é');
  const bounded = fc.property(fc.string({ unit, maxLength: 40, size: 'max' }), (header) => {
    const token = tokenInCookies(header);
    expect(token.length).toBeLessThanOrEqual(header.length);
    expect(token).not.toContain(';');
  });
  fc.assert(bounded, SEED);
});
