import type { Policy, RuleSet } from '../policy/model.ts';
import { finish, forEachInSteps, type Steps } from '../policy/steps.ts';
import { walkChains } from './chains.ts';
import { ClauseIndex } from './clause-index.ts';
import { ClauseList } from './clause-list.ts';
import { type Clause, clausesOf, DENIES_STRICTLY, PatternTable, trimmedRule } from './clauses.ts';
import { Engine } from './engine.ts';
import { HAS_GLOBAL_RULES, Names } from './names.ts';
import { ProjectTable } from './projects.ts';
import type { EngineOptions } from './request.ts';
import { Shelves } from './shelves.ts';

const PROJECTS_PER_STEP = 32;

/** Prepares a policy for deciding. The engine never changes: compile again for a new revision. */
export function compile(policy: Policy, options: EngineOptions = {}): Engine {
  return finish(compileInSteps(policy, options));
}

/** `previous` only saves time: what it has already compiled is reused. */
export function* compileInSteps(
  policy: Policy,
  options: EngineOptions = {},
  previous?: Engine,
): Steps<Engine> {
  const patterns = new PatternTable(policy.settings.matchMode, previous?.tables.patterns);
  const names = new Names(policy.settings.accounts);
  const list = new ClauseList(names);
  const shelves = new Shelves(names);
  const index = new ClauseIndex(list, shelves);
  yield* forEachInSteps(policy.bindings, (binding) => names.bindGlobally(binding));
  const clauses = yield* readClauses(policy, patterns);
  yield* forEachInSteps(clauses, ({ holder }) => names.add(holder, HAS_GLOBAL_RULES));
  const globalClauses = yield* index.add(clauses);

  const projects = new ProjectTable(policy.projects.size);
  let mostProjectEdges = 0;
  let compiled = 0;
  for (const project of policy.projects.values()) {
    const edges = shelves.add(
      project.bindings.map(({ member, role }) => [names.add(member), names.add(role), 0]),
    );
    projects.add(project, yield* index.add(yield* readClauses(project, patterns)), edges);
    mostProjectEdges = Math.max(mostProjectEdges, project.bindings.length);
    if (++compiled % PROJECTS_PER_STEP === 0) yield;
  }

  const { defaultRole } = policy.settings;
  const heldByDefault = walkChains(defaultRole === '' ? [] : [defaultRole], (name) =>
    names.globalBindingsOf(name),
  );
  const defaultRoleIsLockout = clauses.some(
    (clause) =>
      clause.effects & DENIES_STRICTLY && heldByDefault.has(clause.holder) && isLockout(clause, patterns),
  );
  patterns.previous = undefined;
  const mostEdges = policy.bindings.length + mostProjectEdges;
  return new Engine(
    {
      policy,
      names,
      patterns,
      list,
      shelves,
      index,
      globalClauses,
      projects,
      mostEdges,
      defaultRoleIsLockout,
    },
    options,
  );
}

function* readClauses({ rules }: RuleSet, patterns: PatternTable): Steps<Clause[]> {
  const clauses: Clause[] = [];
  yield* forEachInSteps(rules, (rule) => clauses.push(...clausesOf(rule, patterns)));
  return clauses;
}

/** Whether a deny refuses reading every application. A mistyped object never says that, though it fails closed. */
function isLockout({ resource, action, object, rule }: Clause, patterns: PatternTable): boolean {
  if (!resource.matches('applications') || !action.matches('get')) return false;
  const written = trimmedRule(rule).object;
  if (patterns.mode === 'regex' && (written === '*' || written === '*/*')) return true;
  return object.matches('*/*') && patterns.get(written).matches('*/*');
}
