import type { Clause } from '../../engine/clauses.ts';
import { addTo, groupBy } from '../../policy/group-by.ts';
import type { Binding, Project, Rule } from '../../policy/model.ts';
import { perEngine } from './per-engine.ts';

/** The lines of one AppProject, by the name that they start with. */
export interface ProjectHoldings {
  readonly clausesOf: ReadonlyMap<string, readonly Clause[]>;
  readonly bindingsOf: ReadonlyMap<string, readonly Binding[]>;
}

/** A revision's clauses by who holds them, where the engine has them by what they match. */
export class Holdings {
  readonly globalClausesOf = new Map<string, Clause[]>();
  /** The AppProjects with a line that starts with the name. No other changes anything for it. */
  readonly projectsNaming = new Map<string, Project[]>();
  readonly #projectClauses = new Map<Project, Clause[]>();
  readonly #byProject = new Map<Project, ProjectHoldings>();

  constructor(clauses: readonly Clause[], projects: Iterable<Project>) {
    const projectOf = new Map<Rule, Project>();
    const note = (name: string, project: Project): void => {
      if (this.projectsNaming.get(name)?.at(-1) !== project) addTo(this.projectsNaming, name, project);
    };
    for (const project of projects) {
      for (const rule of project.rules) projectOf.set(rule, project);
      for (const { member } of project.bindings) note(member, project);
    }
    for (const clause of clauses) {
      const project = projectOf.get(clause.rule);
      if (project === undefined) addTo(this.globalClausesOf, clause.holder, clause);
      else {
        addTo(this.#projectClauses, project, clause);
        note(clause.holder, project);
      }
    }
  }

  clausesIn(project: Project): readonly Clause[] {
    return this.#projectClauses.get(project) ?? [];
  }

  in(project: Project): ProjectHoldings {
    let holdings = this.#byProject.get(project);
    if (holdings === undefined) {
      holdings = {
        clausesOf: groupBy(this.clausesIn(project), ({ holder }) => holder),
        bindingsOf: groupBy(project.bindings, ({ member }) => member),
      };
      this.#byProject.set(project, holdings);
    }
    return holdings;
  }
}

export const holdingsOf = perEngine(
  ({ tables, policy }) => new Holdings(tables.list.clauses, policy.projects.values()),
);
