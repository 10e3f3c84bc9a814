import fc from 'fast-check';
import { awkwardText } from './mutations.ts';

const NAMES = [
  'admin',
  'ci',
  'role:admin',
  'role:oncall',
  'proj:payments:release',
  'oncall',
  'payments-devs',
];
const RESOURCES = ['applications', 'logs', 'exec', 'projects', 'clusters', 'extensions'];
const ACTIONS = [
  'get',
  'sync',
  'delete',
  'rollback',
  'create',
  'delete//Pod/a/b',
  'action/apps/Deployment/restart',
];
const OBJECTS = ['payments/api', 'payments/ledger', 'storefront/web', 'payments/argocd/api', 'payments'];

/** Words of the example policy, by the name of a field, without which nearly every answer would be a refusal. */
const WORDS = {
  subject: NAMES,
  sub: NAMES,
  groups: [...NAMES, 'platform-admins'],
  resource: RESOURCES,
  action: ACTIONS,
  object: OBJECTS,
  objects: OBJECTS,
  project: ['payments', 'storefront'],
  type: ['user', 'group', 'role', ...RESOURCES],
  id: [...NAMES, ...OBJECTS],
  name: [...NAMES, ...ACTIONS, 'payments', 'ledger', 'policy.csv', 'a.yaml'],
  text: [
    'g, oncall, role:admin',
    'p, role:oncall, *, *, */*, deny',
    'configs: {rbac: {policy.default: role:admin}}',
  ],
};
const CLAIMS = {
  type: 'object',
  properties: { sub: { type: 'string' }, groups: { type: 'array', items: { type: 'string' } } },
};
/** A schema cannot say that a body needs exactly one of these. */
const PRINCIPALS = ['subject', 'claims', 'token', 'anonymous'];

function objectsOf({ properties = {}, required = [] }) {
  const fields = Object.fromEntries(
    Object.entries(properties).map(([name, one]) => [name, valuesOf(one, name)]),
  );
  const anyFields = fc.record(fields, { requiredKeys: required, noNullPrototype: true });
  if (!PRINCIPALS.every((name) => name in properties)) return anyFields;
  const withPrincipal = (kept) => {
    const dropped = [...PRINCIPALS, kept !== 'subject' && 'groups'].filter((name) => name !== kept);
    const rest = Object.fromEntries(Object.entries(fields).filter(([name]) => !dropped.includes(name)));
    return fc.record(rest, { requiredKeys: [...required, kept], noNullPrototype: true });
  };
  return fc.oneof(anyFields, withPrincipal('subject'), ...PRINCIPALS.map(withPrincipal));
}

/** Values that fit a schema of the OpenAPI document. It throws on a kind of schema that it does not know. */
export function valuesOf(schema, field = '') {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return fc.oneof(...choices.map((one) => valuesOf(one, field)));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (Array.isArray(schema.type))
    return fc.oneof(...schema.type.map((type) => valuesOf({ ...schema, type }, field)));
  switch (schema.type) {
    case 'object':
      return objectsOf(field === 'claims' ? CLAIMS : schema);
    case 'array':
      return fc.array(valuesOf(schema.items, field), { minLength: schema.minItems ?? 0, maxLength: 3 });
    case 'string':
      return fc
        .oneof({ arbitrary: fc.constantFrom(...(WORDS[field] ?? ['a'])), weight: 5 }, awkwardText)
        .filter((text) => text.length >= (schema.minLength ?? 0));
    case 'integer':
      return fc.integer({ min: schema.minimum, max: schema.maximum });
    case 'boolean':
      return fc.boolean();
    case 'null':
      return fc.constant(null);
    default:
      throw new Error(`No generator for ${JSON.stringify(schema)}`);
  }
}
