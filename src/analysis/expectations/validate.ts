import { closest, distance } from 'fastest-levenshtein';
import type { TLocalizedValidationError as Fault } from 'typebox/error';
import { Check, Errors, Pointer } from 'typebox/schema';
import { type Problem, problemAt, quote } from '../../policy/problem.ts';
import { isNull, type Node, switchText } from '../../policy/yaml/node.ts';
import { ExpectationsFile } from './schema.ts';

interface SchemaPart {
  readonly type?: string | string[];
  readonly description?: string;
  readonly properties?: Readonly<Record<string, SchemaPart>>;
  readonly items?: SchemaPart;
}

const schemaAt = (path: string): SchemaPart => Pointer.Get(ExpectationsFile, path.slice(1)) as SchemaPart;

/** A scalar stays text unless the schema wants a number or a switch, so that a group can be called 007 or no. */
export function plainValue(node: Node, schema = schemaAt('#')): unknown {
  switch (node.kind) {
    case 'sequence':
      return node.items.map((item) => plainValue(item, schema.items ?? {}));
    case 'mapping':
      return Object.fromEntries(
        Array.from(node.entries, ([key, value]) => [key, plainValue(value, schema.properties?.[key] ?? {})]),
      );
    case 'scalar':
      if (isNull(node)) return null;
      if (schema.type === 'boolean') return switchText(node) === 'true';
      return schema.type === 'number' ? Number(node.value) : node.value;
    case 'tagged':
      return null;
  }
}

export function nodeAt(root: Node, steps: readonly (string | number)[]): Node {
  let node = root;
  for (const step of steps) {
    if (node.kind === 'sequence') node = node.items[Number(step)] ?? node;
    else if (node.kind === 'mapping') node = node.entries.get(String(step)) ?? node;
  }
  return node;
}

const SHAPES: Readonly<Record<string, string>> = {
  string: 'Write text.',
  'string,array': 'Write text, in quotes if it starts with * or {, or a list of texts.',
  array: 'Write a list, in [brackets] or with a dash before each item.',
  object: 'Write its fields as "name: value".',
  number: 'This release reads version 1.',
  boolean: 'Write true, or leave it out.',
};

function problemOf(root: Node, fault: Fault): Problem | undefined {
  const steps = Pointer.Fragments(fault.instancePath).map(Pointer.DecodeFragment);
  const at = nodeAt(root, steps);
  const named = steps.findLast((step) => !/^\d+$/.test(step));
  const field =
    named === undefined ? 'The file' : `${named === steps.at(-1) ? '' : 'An item of '}${quote(named)}`;

  const [choice] = /^.*\/allOf\/\d+/.exec(fault.schemaPath) ?? [];
  if (choice !== undefined)
    return problemAt(
      at,
      'missing-field',
      `${field} is incomplete or ambiguous.`,
      schemaAt(choice).description!,
    );
  if (fault.schemaPath.endsWith('/additionalProperties')) {
    const known = Object.keys(schemaAt(fault.schemaPath.replace(/\/\w+$/, '')).properties!);
    const written = steps.at(-1)!.slice(0, 40).toLowerCase();
    const nearest = closest(written, known);
    const fix =
      distance(written, nearest) <= 2 ? `Write ${quote(nearest)}.` : `The fields are ${known.join(', ')}.`;
    return problemAt(at, 'unknown-field', `There is no field ${quote(steps.at(-1)!)} here.`, fix);
  }
  switch (fault.keyword) {
    case 'additionalProperties':
      return undefined;
    case 'required':
      return problemAt(
        at,
        'missing-field',
        `${field} has no ${fault.params.requiredProperties.join(' or ')}.`,
        'Add it.',
      );
    case 'minItems':
    case 'minLength':
      return problemAt(at, 'invalid-field', `${field} is empty.`, 'Fill it in, or remove it.');
    case 'maxLength':
      return problemAt(
        at,
        'invalid-field',
        `${field} is longer than ${fault.params.limit} characters.`,
        'Shorten it.',
      );
    default: {
      const fix = SHAPES[String(schemaAt(fault.schemaPath).type)] ?? 'Remove it.';
      const written =
        at.kind === 'scalar' && !isNull(at)
          ? `cannot be ${quote(at.value)}`
          : 'is empty or has the wrong shape';
      return problemAt(at, 'invalid-field', `${field} ${written}.`, fix);
    }
  }
}

/** The first few ways in which a document departs from the schema. */
export function schemaProblems(document: Node, value: unknown): Problem[] {
  if (Check(ExpectationsFile, value)) return [];
  const problems = Errors(ExpectationsFile, value)[1].flatMap((fault) => problemOf(document, fault) ?? []);
  // A misspelt field is also a missing one, which then needs no message of its own.
  const misspelt = problems.some(({ code }) => code === 'unknown-field');
  const telling = problems.filter(({ code }) => !misspelt || code !== 'missing-field');
  const distinct = [
    ...new Map(telling.map((problem) => [`${problem.line} ${problem.fix}`, problem])).values(),
  ];
  if (distinct.length > 0) return distinct;
  return [
    problemAt(document, 'invalid-field', 'The file does not fit its schema.', 'See docs/expectations.md.'),
  ];
}
