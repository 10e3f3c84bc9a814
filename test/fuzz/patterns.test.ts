import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { Pattern } from '../../src/patterns/pattern.ts';
import { mutatedTexts } from './support/mutations.ts';
import { runs, withoutHanging } from './support/runs.ts';

const CHARACTERS = [
  'a',
  'b',
  'A',
  '/',
  '-',
  ',',
  '.',
  '*',
  '{',
  ']',
  '\\',
  ' ',
  '\n',
  '\r',
  'é',
  '\u2028',
  '😀',
];
const character = fc.constantFrom(...CHARACTERS);
const values = fc.array(fc.string({ unit: character, maxLength: 3 }), { minLength: 30, maxLength: 30 });
const escaped = (one) => (/[ -/:-@[-`{-~]/.test(one) ? `\\${one}` : one);

/** A glob beside a regex that means the same, both built from one tree. */
const { glob: globs } = fc.letrec((tie) => ({
  glob: fc
    .array(tie('part'), { minLength: 1, maxLength: 4 })
    .map((parts) => [0, 1].map((at) => parts.map((part) => part[at]).join(''))),
  part: fc.oneof(
    { maxDepth: 3 },
    character.map((one) => [escaped(one), escaped(one)]),
    fc.constantFrom(['*', '.*'], ['**', '.*'], ['?', '.'], ['[a-é]', '[a-é]'], ['[!a😀]', '[^a😀]']),
    fc
      .array(tie('glob'), { minLength: 1, maxLength: 3 })
      .map((choices) => [
        `{${choices.map(([glob]) => glob).join(',')}}`,
        `(?:${choices.map(([, regex]) => regex).join('|')})`,
      ]),
  ),
}));

test('a well-formed glob matches what the same tree matches as a regex', () => {
  let matches = 0;
  const agrees = fc.property(globs, values, ([glob, regex], samples) => {
    // Argo CD lets the two ends of TEXT*TEXT overlap. The recorded vectors cover that.
    fc.pre(!/[^*]\*+[^*]/.test(glob));
    const expected = samples.filter((value) =>
      new RegExp(`^${regex.replaceAll(/\\([ ,-])/g, '$1')}$`, 'su').test(value),
    );
    const pattern = new Pattern(glob, 'glob');
    expect(samples.filter((value) => pattern.matches(value))).toEqual(expected);
    matches += expected.length;
  });
  fc.assert(agrees, runs(1000));
  expect(matches).toBeGreaterThan(500);
});

test('a damaged glob has an error and matches nothing, or else has a meaning', () => {
  const settles = fc.property(mutatedTexts(globs.map(([glob]) => glob)), values, (glob, samples) =>
    withoutHanging(() => {
      const pattern = new Pattern(glob, 'glob');
      const matched = samples.filter((value) => pattern.matches(value));
      if (pattern.error === undefined) expect(pattern.expression()).toBeDefined();
      else expect(matched).toEqual([]);
    }),
  );
  fc.assert(settles, runs(500));
});

test("a regex in RE2's rarer syntax is valid, and matches, exactly as RE2 says", () => {
  const rare =
    String.raw`(?i) (?s) (?m) (?U) (?i:a) (?P<n>a) (?<n>b) (?=a) \A \z \b \B \s \S \d \W \pL \p{Greek} \PL \x41 \x{e9}
    \101 \1 \Q \E \n \r \. \- \/ \_ \é [[:alpha:]] [^\n] [\d-a] [a-\d] []a] [^]] [\w/] [b-a] [+--] [é-😀] *? +? ?? ** {0} {,2} {2,1} {01}
    {1001} {30} {2}{3} () (|a) ( ) | ^ $ . .* .+ * + ? [ [^ ]`.split(/\s+/);
  const sources = fc.string({
    unit: fc.oneof(character, fc.constantFrom(...rare)),
    maxLength: 6,
    size: 'max',
  });
  const byRe2 = (source, samples) => {
    try {
      const regex = RE2JS.compile(source);
      return samples.filter((value) => regex.test(value));
    } catch {
      return 'invalid';
    }
  };
  const agrees = fc.property(sources, values, (source, samples) =>
    withoutHanging(() => {
      const pattern = new Pattern(source, 'regex');
      const matched = samples.filter((value) => pattern.matches(value));
      expect(pattern.error === undefined ? matched : 'invalid').toEqual(byRe2(source, samples));
    }),
  );
  fc.assert(agrees, runs(1500));
});
