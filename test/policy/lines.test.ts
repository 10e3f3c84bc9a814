import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitRecord, trimSpace } from '../../src/policy/csv.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { ALLOW, codes, DENY, load, places, problemsOf } from './samples.ts';

const awkwardText = fc.string({ unit: fc.constantFrom(...'pg,," #a\t\r\u0085\ufeff{*'.split('')) });

test('quoted fields come back as they were', () => {
  fc.assert(
    fc.property(fc.array(awkwardText, { minLength: 1 }), (fields) => {
      expect(splitRecord(fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(', '))).toEqual(
        fields,
      );
    }),
    { seed: 1 },
  );
});

test('every line that is not blank is a rule, a binding, a comment or a problem', () => {
  const line = fc.oneof(
    awkwardText,
    awkwardText.map((text) => `g, a, ${text}`),
  );
  fc.assert(
    fc.property(line, (text) => {
      const problems = problemsOf({ 'p.csv': text });
      const { rules = [], bindings = [], comments = [] } = problems.length > 0 ? {} : load({ 'p.csv': text });
      expect([...problems, ...rules, ...bindings, ...comments]).toHaveLength(trimSpace(text) === '' ? 0 : 1);
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test("space is Go's, and is kept before a comma", () => {
  expect(splitRecord('g,\u0085\u00a0a ,\ufeffb,')).toEqual(['g', 'a ', '\ufeffb', '']);
});

test('CRLF and blank lines keep line numbers true', () => {
  const { rules, comments } = load({ 'p.csv': `# note\r\n\r\n  ${ALLOW}\r\nr, x\r\n${DENY}` });
  expect(places([...comments, ...rules])).toEqual(['p.csv:1', 'p.csv:3', 'p.csv:5']);
  expect(rules.map(({ effect }) => effect)).toEqual(['allow', 'deny']);
});

test('every bad line of every file is reported, in order', () => {
  const problems = problemsOf({ 'a.csv': `g, a\n${ALLOW}\nx`, 'b.csv': 'g, "a, b' });
  expect(places(problems)).toEqual(['a.csv:1', 'a.csv:3', 'b.csv:1']);
  expect(codes(problems)).toEqual(['field-count', 'unknown-line-type', 'unclosed-quote']);
});

test.each([
  ['p;a;b;c;d;deny', /commas/],
  [`${ALLOW},`, /trailing comma/],
  [`# rules\r${DENY}\r`, /carriage return/],
  ['<<<<<<< HEAD', /merge conflict/],
])('%j gets a fix that names the cause', (text, fix) => {
  expect(problemsOf({ 'p.csv': text })[0].fix).toMatch(fix);
});

test.each([
  ['line-too-long', `g, ${'a'.repeat(70_000)}, b`],
  ['braces-too-deep', `p, a, logs, get, ${'{'.repeat(33)}, deny`],
  ['too-many-problems', 'x\n'.repeat(20_000)],
  ['file-too-large', '\n'.repeat(32 * 2 ** 20 + 1)],
])('refuses with %s', (code, text) => {
  expect(codes(problemsOf({ 'p.csv': text })).at(-1)).toBe(code);
});

test('no sources give the built-in roles', () => {
  const { rules, bindings } = loadPolicy([]);
  expect(rules).toHaveLength(42);
  expect(bindings.map(({ member }) => member)).toEqual(['role:admin', 'admin']);
});
