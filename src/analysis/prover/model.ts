import { type Chain, walkChains } from '../../engine/chains.ts';
import { type Clause, clausesOf, meansDeny, type PatternTable, trimmedRule } from '../../engine/clauses.ts';
import type { Engine } from '../../engine/engine.ts';
import { addTo, groupBy } from '../../policy/group-by.ts';
import type { Binding, Project, RuleSet } from '../../policy/model.ts';

/** The lines of the global policy or of a project, by name. */
export class Lines {
  readonly clauses: readonly Clause[];
  readonly clausesOf: ReadonlyMap<string, readonly Clause[]>;
  readonly bindingsOf: ReadonlyMap<string, readonly Binding[]>;
  readonly bindingsInto: ReadonlyMap<string, readonly Binding[]>;

  constructor({ rules, bindings }: RuleSet, patterns: PatternTable) {
    this.clauses = rules.flatMap((rule) => clausesOf(rule, patterns));
    this.clausesOf = groupBy(this.clauses, ({ holder }) => holder);
    this.bindingsOf = groupBy(bindings, ({ member }) => member);
    this.bindingsInto = groupBy(bindings, ({ role }) => role);
  }

  /** Whether some line starts with this name. */
  speaksOf(name: string): boolean {
    return this.clausesOf.has(name) || this.bindingsOf.has(name);
  }
}

/** The names that start a set's lines. A project matters only to a caller that reaches one of its own. */
export function firstFieldsOf({ rules, bindings }: RuleSet): Set<string> {
  const names = new Set(bindings.map(({ member }) => member));
  for (const rule of rules) {
    names.add(rule.subject);
    if (meansDeny(rule)) names.add(trimmedRule(rule).subject);
  }
  return names;
}

/** The names whose rules these lines give to a name. */
export function rolesOf(name: string, lines: readonly Lines[]): Map<string, Chain> {
  return walkChains([name], (member) => lines.flatMap(({ bindingsOf }) => bindingsOf.get(member) ?? []));
}

/** The names to which these lines give the rules of any of the roles, those included. */
export function holdersOf(roles: Iterable<string>, lines: readonly Lines[]): string[] {
  const into = (role: string): Binding[] => lines.flatMap(({ bindingsInto }) => bindingsInto.get(role) ?? []);
  return [...walkChains(roles, into, 'member').keys()];
}

export function clausesHeld(name: string, lines: readonly Lines[]): Clause[] {
  const held: Clause[] = [];
  if (!lines.some((set) => set.speaksOf(name))) return held;
  for (const role of rolesOf(name, lines).keys())
    for (const set of lines) for (const clause of set.clausesOf.get(role) ?? []) held.push(clause);
  return held;
}

/** An engine's policy, arranged for reasoning about names. */
export class PolicyModel {
  readonly engine: Engine;
  readonly global: Lines;
  /** The projects in which a name starts a line. */
  readonly projectsOf = new Map<string, string[]>();
  readonly #projectLines = new Map<Project, Lines>();
  #allProjectLines: Lines | undefined;

  constructor(engine: Engine) {
    this.engine = engine;
    this.global = new Lines(engine.policy, engine.tables.patterns);
    for (const project of engine.policy.projects.values())
      for (const name of firstFieldsOf(project)) addTo(this.projectsOf, name, project.name);
  }

  project(name: string | undefined): Project | undefined {
    return name === undefined ? undefined : this.engine.policy.projects.get(name);
  }

  /** The global lines, and the project's readable ones. */
  linesWith(project: Project | undefined): Lines[] {
    if (project === undefined) return [this.global];
    let lines = this.#projectLines.get(project);
    if (lines === undefined)
      this.#projectLines.set(project, (lines = new Lines(project, this.engine.tables.patterns)));
    return [this.global, lines];
  }

  /** More than any one request sees. */
  allLines(): Lines[] {
    const projects = [...this.engine.policy.projects.values()];
    this.#allProjectLines ??= new Lines(
      {
        rules: projects.flatMap(({ rules }) => rules),
        bindings: projects.flatMap(({ bindings }) => bindings),
      },
      this.engine.tables.patterns,
    );
    return [this.global, this.#allProjectLines];
  }
}

const models = new WeakMap<Engine, PolicyModel>();

export function modelOf(engine: Engine): PolicyModel {
  let model = models.get(engine);
  if (model === undefined) models.set(engine, (model = new PolicyModel(engine)));
  return model;
}
