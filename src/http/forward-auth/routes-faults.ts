import { Compile } from 'typebox/compile';
import type { TLocalizedValidationError as SchemaFault } from 'typebox/error';
import { problemAt, quote, type Problem } from '../../policy/problem.ts';
import { isNull, switchText, type Node } from '../../policy/yaml/node.ts';
import { METHODS, ROUTE_FORMS, RoutesFile } from './routes-schema.ts';

const validator = Compile(RoutesFile);

const CHECK_FIELDS = 'Give "resource", "action" and "object"';
const ONE_FORM = `${CHECK_FIELDS}, or a list of those as "checks", or "public: true".`;
const QUOTE_BRACES = 'Write text, in quotes if it starts with a brace: "{project}/{app}".';

/** By field. */
const FIXES: Readonly<Record<string, string>> = {
  version: 'This release reads version 1.',
  routes: 'Write "routes:" and then a list, each item with a method and a path.',
  method: `Write one of ${METHODS.join(', ')} in capitals, a list such as [GET, POST], or '*'.`,
  host: 'Write a name such as portal.example.com, or a list of them, with no scheme, port or wildcard.',
  path: 'Write one path, such as /apps/:project/:app.',
  resource: QUOTE_BRACES,
  action: QUOTE_BRACES,
  object: QUOTE_BRACES,
  checks: `${CHECK_FIELDS} in each item of the list.`,
  public: 'Write "public: true", or leave it out and give checks.',
};

/** Scalars stay text, so that an object called 007 is not the number 7. Only two fields are not text. */
export function valueOf(node: Node, field = ''): unknown {
  if (node.kind === 'sequence') return node.items.map((item) => valueOf(item));
  if (node.kind === 'mapping') {
    return Object.fromEntries([...node.entries].map(([key, value]) => [key, valueOf(value, key)]));
  }
  if (node.kind === 'tagged' || isNull(node)) return null;
  if (field === 'public') return switchText(node) === 'true';
  return field === 'version' ? Number(node.value) : node.value;
}

/** The first few ways in which `value`, read from `document`, departs from the schema. */
export function schemaProblems(document: Node, value: unknown): Problem[] {
  if (validator.Check(value)) return [];
  const problems = validator.Errors(value).flatMap((fault) => describe(document, fault));
  // One slip can break several rules of the schema. A misspelt field is the likeliest cause of the others.
  const byLine = new Map<number | undefined, Problem>();
  for (const problem of problems) {
    if (!byLine.has(problem.line) || problem.code === 'unknown-field') byLine.set(problem.line, problem);
  }
  return [...byLine.values()];
}

function describe(document: Node, fault: SchemaFault): Problem[] {
  const steps = fault.instancePath.split('/').slice(1);
  const node = steps.reduce(stepInto, document);
  const field = steps.findLast((step) => !/^\d+$/.test(step)) ?? 'routes';
  const problem = (message: string, fix = FIXES[field] ?? 'Remove it.'): Problem[] => [
    problemAt(node, 'invalid-route', message, fix),
  ];
  if (fault.schemaPath.endsWith('/additionalProperties')) {
    const known =
      steps.length === 1 ? ['version', 'routes'] : steps.length > 3 ? ROUTE_FORMS[0]! : ROUTE_FIELDS;
    const message = `There is no field ${quote(steps.at(-1)!)} here.`;
    return [problemAt(node, 'unknown-field', message, `The fields are ${known.join(', ')}.`)];
  }
  if (fault.keyword === 'additionalProperties') return [];
  if (/^(?:oneOf|dependencies)$/.test(fault.keyword) || fault.schemaPath.includes('/oneOf/')) {
    return problem('A route needs exactly one way to be decided.', ONE_FORM);
  }
  switch (fault.keyword) {
    case 'required': {
      const missing = fault.params.requiredProperties[0]!;
      return problem(`${quote(missing)} is missing.`, FIXES[missing]);
    }
    case 'maxItems':
    case 'maxLength':
      return problem(`${quote(field)} is longer than the limit of ${fault.params.limit}.`, 'Shorten it.');
    case 'uniqueItems':
      return problem(`${quote(field)} has an item twice.`, 'Remove one.');
    default:
      return problem(
        node.kind === 'scalar' && node.value !== ''
          ? `${quote(field)} cannot be ${quote(node.value)}.`
          : `${quote(field)} is empty or has the wrong shape.`,
      );
  }
}

const ROUTE_FIELDS = ['method', 'host', 'path', ...ROUTE_FORMS.flat()];

export function stepInto(node: Node, step: string): Node {
  if (node.kind === 'sequence') return node.items[Number(step)] ?? node;
  return (node.kind === 'mapping' && node.entries.get(step)) || node;
}
