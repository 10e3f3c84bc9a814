import { createHash } from 'node:crypto';
import type { Binding, Policy, Project, Rule, Settings } from '../policy/model.ts';
import { forEachInSteps, type Steps } from '../policy/steps.ts';

/** Facts are sorted a bucket at a time, because one sort of them all would hold up requests. */
const BUCKETS = 509;
const REVISION_LENGTH = 16;

const projectDigests = new WeakMap<Project, string>();

// No field can hold a line break, so joining on one is unambiguous.
function ruleFact({ subject, resource, action, object, effect }: Rule): string {
  return ['p', subject, resource, action, object, effect].join('\n');
}

function bindingFact({ member, role }: Binding): string {
  return ['g', member, role].join('\n');
}

function sortedSet(facts: readonly string[]): string[] {
  return facts.toSorted().filter((fact, at, sorted) => fact !== sorted[at - 1]);
}

function projectFact(project: Project): string {
  let digest = projectDigests.get(project);
  if (digest === undefined) {
    const { name, rules, bindings, roles, problems } = project;
    const tokens = roles.flatMap((role) =>
      role.tokens.map(({ id, iat }) => JSON.stringify([role.name, id, iat])),
    );
    const facts = sortedSet([...rules.map(ruleFact), ...bindings.map(bindingFact), ...tokens]);
    const heading = JSON.stringify([name, problems.length > 0]);
    digest = createHash('sha256')
      .update(`${heading}\n${facts.join('\n')}`)
      .digest('base64');
    projectDigests.set(project, digest);
  }
  return digest;
}

function settingsFact({ accounts, scopes, ...rest }: Settings): string {
  const accountFacts = [...accounts].map((account) => JSON.stringify(account));
  return JSON.stringify([rest, sortedSet(scopes), sortedSet(accountFacts)]);
}

function bucketOf(...texts: string[]): number {
  let hash = 0;
  for (const text of texts) {
    for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  }
  return (hash >>> 0) % BUCKETS;
}

/** A hash of all that decides. File names, comments, spacing, order and repeated lines do not change it. */
export function* revisionOf(policy: Policy): Steps<string> {
  const buckets = Array.from({ length: BUCKETS }, (): (Rule | string)[] => []);
  const add = (fact: string): void => void buckets[bucketOf(fact)]?.push(fact);
  add(settingsFact(policy.settings));
  // A rule becomes text only when its bucket is hashed, so that there is never a second copy of them all.
  yield* forEachInSteps(policy.rules, (rule) => buckets[bucketOf(rule.subject, rule.object)]?.push(rule));
  yield* forEachInSteps(policy.bindings, (binding) => add(bindingFact(binding)));
  yield* forEachInSteps(policy.projects.values(), (project) => add(projectFact(project)));
  yield* forEachInSteps(policy.applications, ({ project, namespace, name }) => {
    add(JSON.stringify([project, namespace, name]));
  });
  const hash = createHash('sha256');
  for (const bucket of buckets) {
    if (bucket.length === 0) continue;
    const facts = bucket.map((fact) => (typeof fact === 'string' ? fact : ruleFact(fact)));
    hash.update(`${sortedSet(facts).join('\n')}\n`);
    yield;
  }
  return hash.digest('hex').slice(0, REVISION_LENGTH);
}
