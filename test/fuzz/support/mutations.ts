import fc from 'fast-check';
import { dump } from 'js-yaml';

/** Text that means something to JavaScript, a pattern, a path, a header or a terminal. */
const AWKWARD_TEXTS = [
  '__proto__ constructor toString length . .. : role: proj: proj:: proj:a:'.split(' '),
  '* ** */* / // a/ /a a//b a/b/c/d { } {a,b} {,} [ [!a] ( ) (?i)a \\ $& ^ .* % %2F %zz " \' , # <<'.split(
    ' ',
  ),
  ['', ' ', '\t', '\n', '\r', '\0', '\u001b[2J', '\u2028', '\ufeff', '\ud800', 'İ', '😀', 'a'.repeat(4096)],
].flat();

export const awkwardText = fc.oneof(fc.constantFrom(...AWKWARD_TEXTS), fc.string({ unit: 'binary' }));

const awkwardValue = fc.oneof(
  awkwardText,
  fc.constantFrom(
    null,
    true,
    false,
    0,
    -1,
    1.5,
    2 ** 53,
    1e308,
    [],
    {},
    [null],
    [[]],
    [{}],
    'a'.repeat(4097),
  ),
  fc.jsonValue({ maxDepth: 2 }),
);

/** Each place in a value, as its holder and its key. */
function placesIn(holder) {
  if (typeof holder !== 'object' || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [[holder, key], ...placesIn(holder[key])]);
}

/** An assignment would take `__proto__` for the prototype. */
function put(holder, key, value) {
  const property = { value: structuredClone(value), enumerable: true, writable: true, configurable: true };
  Object.defineProperty(holder, key, property);
}

function splice(text, { at, length, added }) {
  const start = at % (text.length + 1);
  return text.slice(0, start) + added + text.slice(start + length);
}

const CHANGES = {
  replace: (holder, key, { value }) => put(holder, key, value),
  remove: (holder, key) => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key]),
  wrap: (holder, key) => put(holder, key, [holder[key]]),
  borrow: (holder, key, _change, other) => put(holder, key, other),
  twin: (holder, key, { added }) => put(holder, Array.isArray(holder) ? holder.length : added, holder[key]),
  retype: (holder, key, change) =>
    put(holder, key, typeof holder[key] === 'string' ? splice(holder[key], change) : change.added),
};

const anywhere = fc.noBias(fc.nat(1_000_000));
const edit = { at: anywhere, length: fc.nat(6), added: awkwardText };
const change = fc.record({
  ...edit,
  kind: fc.constantFrom(...Object.keys(CHANGES)),
  place: anywhere,
  value: awkwardValue,
});

/** The samples with a few parts changed. They stay well formed, and so get past the parser to what is behind it. */
export function mutatedValues(samples) {
  return fc.tuple(samples, fc.array(change, { minLength: 1, maxLength: 3 })).map(([sample, changes]) => {
    const root = { value: structuredClone(sample) };
    for (const one of changes) {
      const places = placesIn(root);
      if (places.length === 0) break;
      const [holder, key] = places[one.place % places.length];
      const [otherHolder, otherKey] = places[one.at % places.length];
      CHANGES[one.kind](holder, key, one, otherHolder[otherKey]);
    }
    return root.value ?? null;
  });
}

export function mutatedTexts(samples, added = awkwardText) {
  return fc
    .tuple(samples, fc.array(fc.record({ ...edit, added }), { minLength: 1, maxLength: 3 }))
    .map(([text, edits]) => edits.reduce(splice, text));
}

const yamlSyntax = fc.constantFrom(
  ...'&a ~*a ~<<: *a\n~? ~!!binary ~!!set ~!!str ~|+\n~>-\n~|9\n~\n---\n~\n...\n~%YAML 1.1\n'.split('~'),
  ...'\t~\r~\n  ~\n- ~: ~ #~"\\~{{ .x }}'.split('~'),
);

/** YAML files that are the samples with changed parts, or with stray syntax. */
export function mutatedYaml(samples) {
  const written = (values) =>
    fc.tuple(values, fc.constantFrom(-1, 2)).map(([value, flowLevel]) => dump(value, { flowLevel }));
  return fc.oneof(written(mutatedValues(samples)), mutatedTexts(written(samples), yamlSyntax));
}
