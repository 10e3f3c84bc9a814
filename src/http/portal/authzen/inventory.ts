import { LRUCache } from 'lru-cache';
import { gatherIdentities, type IdentityKind } from '../../../analysis/identities.ts';
import { perEngine } from '../../../analysis/memo.ts';
import { applicationObject, OperationError } from '../../../analysis/operations/objects.ts';
import type { Engine } from '../../../engine/engine.ts';
import { RESOURCES } from '../../../policy/catalogue.ts';
import { forEachInSteps, type Steps } from '../../../policy/steps.ts';

/** The kinds of name that a search for each type of subject ranges over. */
const KINDS_BY_TYPE = new Map<string, readonly IdentityKind[]>([
  // A global `g` line does not say whether it names a user or a group.
  ['user', ['user', 'account', 'group']],
  ['group', ['group']],
  ['account', ['account']],
  ['role', ['role', 'project-role']],
  ['anonymous', ['anonymous']],
]);

const APPLICATION_RESOURCES = new Set(['applications', 'logs', 'exec']);
const MOST_LISTS = 64;
const listsOf = perEngine(() => new LRUCache<string, readonly string[]>({ max: MOST_LISTS }));

/** A sorted list of distinct names, gathered once for each revision. */
function* remembered(
  engine: Engine,
  key: string,
  gather: (names: Set<string>) => Steps<void>,
): Steps<readonly string[]> {
  const lists = listsOf(engine);
  let list = lists.get(key);
  if (list === undefined) {
    const names = new Set<string>();
    yield* gather(names);
    lists.set(key, (list = [...names].sort()));
  }
  return list;
}

export function* knownSubjects(engine: Engine, type: string): Steps<readonly string[]> {
  const kinds = KINDS_BY_TYPE.get(type);
  if (kinds === undefined) return [];
  return yield* remembered(engine, `subject ${type}`, (names) => addSubjects(engine, type, kinds, names));
}

function* addSubjects(
  engine: Engine,
  type: string,
  kinds: readonly IdentityKind[],
  names: Set<string>,
): Steps<void> {
  yield* forEachInSteps(yield* gatherIdentities(engine), ({ kind, name }) => {
    const onlyInProjects = kind === 'group' && engine.tables.names.globalBindingsOf(name).length === 0;
    if (kinds.includes(kind) && !(type === 'user' && onlyInProjects)) names.add(name);
  });
}

export function knownObjects(
  engine: Engine,
  resource: string,
  argocdNamespace: string | undefined,
): Steps<readonly string[]> {
  const { applications, projects, settings } = engine.policy;
  return remembered(engine, `object ${resource}`, (names) => {
    if (resource === 'projects') return forEachInSteps(projects.keys(), (name) => names.add(name));
    if (resource === 'accounts') return forEachInSteps(settings.accounts.keys(), (name) => names.add(name));
    if (!APPLICATION_RESOURCES.has(resource)) return addLiterals(engine, resource, 'object', names);
    return forEachInSteps(applications, (application) => {
      try {
        names.add(applicationObject(application, argocdNamespace));
      } catch (error) {
        // Kubernetes would refuse such a manifest, so there is no application to find.
        if (!(error instanceof OperationError)) throw error;
      }
    });
  });
}

export function knownActions(engine: Engine, resource: string): Steps<readonly string[]> {
  return remembered(engine, `action ${resource}`, (names) => {
    for (const action of RESOURCES.get(resource)?.actions ?? []) names.add(action);
    return addLiterals(engine, resource, 'action', names);
  });
}

/** Adds the objects or actions that the rules for a resource spell out in full. */
function* addLiterals(
  { policy, tables: { patterns } }: Engine,
  resource: string,
  field: 'object' | 'action',
  names: Set<string>,
): Steps<void> {
  for (const { rules } of [policy, ...policy.projects.values()]) {
    yield* forEachInSteps(rules, (rule) => {
      const { literal } = patterns.get(rule[field]);
      if (literal !== undefined && patterns.get(rule.resource).matches(resource)) names.add(literal);
    });
    yield;
  }
}
