import fc from 'fast-check';
import { RE2JS } from 're2js';
import { describe, expect, test } from 'vitest';
import { accepts, buildAutomaton } from '../../src/patterns/automaton.ts';
import { MAX_BRACE_NESTING, nestingDepth } from '../../src/patterns/glob.ts';
import { Pattern } from '../../src/patterns/pattern.ts';
import { readVectors } from '../conformance/vectors.ts';

function outcome(source, mode, value) {
  const pattern = new Pattern(source, mode);
  if (pattern.error !== undefined) return 'compile error';
  return pattern.matches(value) ? 'match' : 'no match';
}

const textOf = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' });
const values = fc.array(textOf(['a', 'b', '/', '-', '1', '\n', '😀'], 5), { minLength: 12, maxLength: 12 });
const GLOB_UNITS = [...'aab/**?{{,}}[]!-\\'.split(''), '😀', '[a-b]', '{a,b}'];
const REGEX_UNITS = [
  ...'aab/..*+?()|^$[]-{}\\1'.split(''),
  '😀',
  '.*',
  '(a|b)',
  '(?:',
  '[^/]',
  '[a-]',
  '\\w',
  '\\D',
  '{2}',
  '{0,2}',
  '{1,}',
];
const CASED_UNITS =
  String.raw`k K s S é É - . .* * + ? {2} ^ $ | (k|S) \b \b \B \w \W \S [^k] [^S] [J-L] [^\W] [@-k]
  [[:upper:]] [^[:lower:]] [[:alpha:]-] [[:alnum:][:digit:]] [[:word:]] [[:^alpha:]] [:alpha:] (?i) (?-i)`.split(
    /\s+/,
  );
const CASED_REGEXES = fc
  .tuple(fc.constantFrom('', '(?i)', '(?i)^'), textOf(CASED_UNITS, 4))
  .map((parts) => parts.join(''));
const casedValues = fc.array(textOf('kKsS\u212a\u017féÉ-_1\n'.split(''), 3), {
  minLength: 12,
  maxLength: 12,
});

describe('recorded vectors', () => {
  test('patterns match as they do in Argo CD', () => {
    const wrong = readVectors('patterns.jsonl').filter(
      (v) => outcome(v.pattern, v.mode, v.value) !== v.result,
    );
    expect(wrong).toEqual([]);
  });

  test('the bugs of its glob library are not reproduced', () => {
    const vectors = readVectors('glob-library-bugs.jsonl');
    expect(vectors.filter((v) => outcome(v.pattern, 'glob', v.value) !== v.correct)).toEqual([]);
  });
});

describe('generated patterns', () => {
  test.each([
    ['a regex', textOf(REGEX_UNITS, 6), values],
    ['a regex with letter case and word boundaries', CASED_REGEXES, casedValues],
  ])('%s is valid and matches exactly as RE2 says', (_, sources, texts) => {
    const byRe2 = (source, value) => {
      try {
        return RE2JS.compile(source).matcher(value).find() ? 'match' : 'no match';
      } catch {
        return 'compile error';
      }
    };
    fc.assert(
      fc.property(sources, texts, (source, samples) =>
        samples.every((value) => outcome(source, 'regex', value) === byRe2(source, value)),
      ),
      { seed: 1, numRuns: 4000 },
    );
  });

  test.each([
    ['glob', GLOB_UNITS],
    ['regex', REGEX_UNITS],
  ])('the %s matcher agrees with the automaton that provers use', (mode, units) => {
    fc.assert(
      fc.property(textOf(units, 7), values, (source, samples) => {
        const pattern = new Pattern(source, mode);
        const expression = pattern.expression();
        fc.pre(expression !== undefined);
        const automaton = buildAutomaton(expression);
        return samples.every((value) => pattern.matches(value) === accepts(automaton, value));
      }),
      { seed: 2, numRuns: 3000 },
    );
  });
});

// A backtracking matcher would not finish any of these.
test.each([
  ['glob', `${'*a'.repeat(200)}*b?`],
  ['glob', `${'{a,aa,?}'.repeat(300)}*[b]`],
  ['regex', '^(a+)+b'],
  ['regex', `${'(a*)*'.repeat(50)}[b]`],
  ['regex', '(?i)^(a|aa)+b'],
])('a %s built to explode does not', (mode, source) => {
  expect(outcome(source, mode, 'a'.repeat(4096))).toBe('no match');
});

test('braces may nest only so deep', () => {
  const nested = (depth) => `${'{'.repeat(depth)}a${'}'.repeat(depth)}`;
  expect(outcome(nested(MAX_BRACE_NESTING), 'glob', 'a')).toBe('match');
  expect(new Pattern(nested(MAX_BRACE_NESTING + 1), 'glob').error).toMatch(/nest deeper/);
  expect(nestingDepth('{a,{b}}\\{[{]{c}')).toBe(2);
});
