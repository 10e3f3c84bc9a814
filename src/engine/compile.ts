import type { Policy, Project, RuleSet } from '../policy/model.ts';
import { finish, forEachInSteps, type Steps } from '../policy/steps.ts';
import { walkChains } from './chains.ts';
import { indexClauses } from './clause-index.ts';
import { type Clause, clausesOf, DENIES_STRICTLY, PatternTable, trimmedRule } from './clauses.ts';
import { Engine } from './engine.ts';
import { HAS_GLOBAL_RULES, HAS_PROJECT_BINDING, Names } from './names.ts';
import type { EngineOptions } from './request.ts';
import { Shelf } from './shelf.ts';
import type { CompiledProject } from './tables.ts';

const PROJECTS_PER_STEP = 32;

/** Prepares a policy for deciding. The engine never changes: compile again for a new revision. */
export function compile(policy: Policy, options: EngineOptions = {}): Engine {
  return finish(compileInSteps(policy, options));
}

export function* compileInSteps(policy: Policy, options: EngineOptions = {}): Steps<Engine> {
  const patterns = new PatternTable(policy.settings.matchMode);
  const names = new Names(policy.settings.accounts);
  yield* forEachInSteps(policy.bindings, (binding) => names.bindGlobally(binding));
  const clauses = yield* readClauses(policy, patterns);
  const index = yield* indexClauses(clauses, names, HAS_GLOBAL_RULES);

  const projects = new Map<string, CompiledProject>();
  let mostProjectEdges = 0;
  for (const project of policy.projects.values()) {
    projects.set(project.name, yield* compileProject(project, patterns, names));
    mostProjectEdges = Math.max(mostProjectEdges, project.bindings.length);
    if (projects.size % PROJECTS_PER_STEP === 0) yield;
  }

  const { defaultRole } = policy.settings;
  const heldByDefault = walkChains(defaultRole === '' ? [] : [defaultRole], (name) =>
    names.globalBindingsOf(name),
  );
  const defaultRoleIsLockout = clauses.some(
    (clause) =>
      clause.effects & DENIES_STRICTLY && heldByDefault.has(clause.holder) && isLockout(clause, patterns),
  );
  const mostEdges = policy.bindings.length + mostProjectEdges;
  return new Engine({ policy, names, patterns, index, projects, mostEdges, defaultRoleIsLockout }, options);
}

function* readClauses({ rules }: RuleSet, patterns: PatternTable): Steps<Clause[]> {
  const clauses: Clause[] = [];
  yield* forEachInSteps(rules, (rule) => clauses.push(...clausesOf(rule, patterns)));
  return clauses;
}

function* compileProject(project: Project, patterns: PatternTable, names: Names): Steps<CompiledProject> {
  const clauses = yield* readClauses(project, patterns);
  const edges = new Shelf(
    project.bindings.map(({ member }) => names.add(member, HAS_PROJECT_BINDING)),
    project.bindings.map((binding) => ({ role: names.add(binding.role), binding })),
  );
  const index = yield* indexClauses(clauses, names, 0);
  return { project, broken: project.problems.length > 0, index, edges };
}

/** Whether a deny refuses reading every application. A mistyped object never says that, though it fails closed. */
function isLockout({ resource, action, object, rule }: Clause, patterns: PatternTable): boolean {
  if (!resource.matches('applications') || !action.matches('get')) return false;
  const written = trimmedRule(rule).object;
  if (patterns.mode === 'regex' && (written === '*' || written === '*/*')) return true;
  return object.matches('*/*') && patterns.get(written).matches('*/*');
}
