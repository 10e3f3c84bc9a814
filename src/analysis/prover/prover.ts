import { LRUCache } from 'lru-cache';
import type { Clause } from '../../engine/clauses.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Check, Decision, Principal, Semantics } from '../../engine/request.ts';
import { projectOfToken } from '../../policy/catalogue.ts';
import type { Project } from '../../policy/model.ts';
import { type IdentityKind, strangerTo } from '../identities.ts';
import { and, type Formula } from './formula.ts';
import { Judge } from './judge.ts';
import { type Member, principalOf } from './members.ts';
import { holdersOf, type Lines, modelOf, type PolicyModel } from './model.ts';
import { shortlist } from './region-index.ts';
import { keyOf, mayOverlap, mayShare, type Region } from './region.ts';
import { once, type Scope, Scopes } from './scopes.ts';
import { firstFound, type Solution, Solver } from './solver.ts';
import { readAs, type View, viewsFor } from './views.ts';

/** Steps for one whole diff or proof: about a minute. */
export const PROOF_STEPS = 500_000_000;

/** Why a question stayed open, for a report. */
export const UNKNOWN_CAUSES = {
  budget: 'The search ran past its budget.',
  'unmodelled-pattern': 'A regex uses syntax that cannot be reasoned about exactly, such as (?i) or \\b.',
  unconfirmed: 'The engine did not confirm a request that the search found.',
} as const;

/** One of a caller's names, as a report calls it. */
export interface Who {
  readonly kind: IdentityKind;
  readonly name: string;
}

/** A request that `decide` takes as it is. */
export type Witness = Principal & Check;

/** Requests that one `Judge` of each policy answers. */
export interface Place {
  readonly scope: Scope;
  readonly view: View;
}

export interface CompanyQuestion extends Place {
  readonly within: Region;
  /** A formula that uses `amongChosen`. */
  readonly goal: (place: Place) => Formula;
  /** Which names may be chosen, and in what form. */
  readonly admit: (member: Member, place: Place) => Member | undefined;
}

/** What Argo CD answers, or what strict does, whichever semantics the engine has. */
export function allowedUnder(semantics: Semantics, decision: Decision): boolean {
  if (semantics === 'argocd') return decision.allowed || decision.argocdAllows === true;
  return decision.allowed && !decision.strictRefuses;
}

export const isToken = ({ as, name }: Member): boolean =>
  as === 'subject' && projectOfToken(name) !== undefined;

/** In a project that exists a token's groups are ignored, so there it keeps no company. */
export const keepsCompany = (member: Member, { scope }: Place): boolean =>
  !isToken(member) || scope.outside !== undefined;

/** Answers questions about all requests and callers, of one policy or of two side by side. */
export class Prover {
  readonly models: readonly PolicyModel[];
  readonly scopes: Scopes;
  readonly views: readonly View[];
  readonly solver: Solver;
  /** A subject, and a project token, that no policy knows. */
  readonly stranger: Member;
  readonly strangeToken: Member;
  readonly #judges = new Map<View, Map<Project | boolean, Judge>[]>();
  readonly #nearClauses = new LRUCache<string, Clause[]>({ max: 64 });

  constructor(engines: readonly Engine[], steps = PROOF_STEPS) {
    this.models = engines.map(modelOf);
    this.scopes = new Scopes(this.models);
    this.views = viewsFor(engines.map(({ policy }) => policy.settings));
    this.solver = new Solver(steps);
    for (const view of this.views)
      this.#judges.set(
        view,
        engines.map(() => new Map()),
      );
    this.stranger = { as: 'subject', name: strangerTo(...engines) };
    let project = 'other';
    const tokenName = (): string => `proj:${project}:token`;
    const isKnown = ({ tables, policy }: Engine): boolean =>
      tables.names.find(tokenName()) !== undefined || policy.settings.accounts.has(tokenName());
    while (this.scopes.projects.has(project) || engines.some(isKnown)) project += '-x';
    this.strangeToken = { as: 'subject', name: tokenName() };
  }

  /** The judge of the policy at this index. */
  judge(index: number, { scope, view }: Place): Judge {
    const model = this.models[index]!;
    const judges = this.#judges.get(view)![index]!;
    const project = scope.projectIn(model);
    let judge = judges.get(project);
    if (judge === undefined) judges.set(project, (judge = new Judge(model, project, view)));
    return judge;
  }

  placesIn(scopes: readonly Scope[]): Place[] {
    return this.views.flatMap((view) => scopes.map((scope) => ({ scope, view })));
  }

  solveAt({ scope, view }: Place, within: Region, goal: Formula, anyWitness = false): Solution {
    return this.solver.solve({ within, anyWitness, goal: and(view.domain, goal, scope.domain()) });
  }

  /** Looks for a request together with any names for the caller, projects' own groups among them. */
  findCompany(question: CompanyQuestion): Solution {
    return firstFound(this.#companies(question));
  }

  /** The two ways to present a name, the likelier first. */
  formsOf(name: string): [Member, Member] {
    const [subject, group] = [{ as: 'subject', name } as const, { as: 'group', name } as const];
    return this.#isGroup(name) ? [group, subject] : [subject, group];
  }

  /** Every name with a line, or an account. */
  names(): string[] {
    const known = this.models.flatMap(({ engine }) => [
      ...engine.tables.names.texts,
      ...engine.policy.settings.accounts.keys(),
    ]);
    return [...new Set(known)];
  }

  /** Every name that could hold a rule which matters within a region, in some project or other. */
  namesNear(within: Region): string[] {
    const names = this.models.flatMap((model) => {
      const lines = model.allLines();
      const clauses = this.views.flatMap((view) =>
        lines.flatMap((set) => this.#near(model, set, view, within)),
      );
      return holdersOf(new Set(clauses.map(({ holder }) => holder)), lines);
    });
    return [...new Set(names)];
  }

  witnessOf(members: readonly Member[], check: Check): Witness {
    return { ...principalOf(members, this.stranger.name), ...check };
  }

  whoIs(member: Member): Who {
    const { as, name } = member;
    if (as === 'anonymous') return { kind: 'anonymous', name: 'anonymous' };
    if (member === this.stranger) return { kind: 'everyone', name: 'everyone' };
    if (as === 'group') return { kind: 'group', name };
    if (this.models.some(({ engine }) => engine.policy.settings.accounts.has(name)))
      return { kind: 'account', name };
    if (isToken(member)) return { kind: 'project-role', name };
    const isRole =
      name.startsWith('role:') || this.models.some(({ global }) => global.bindingsInto.has(name));
    return { kind: isRole ? 'role' : 'user', name };
  }

  #isGroup(name: string): boolean {
    return this.models.some(({ engine, global, projectsOf }) => {
      if (engine.tables.names.isReserved(name)) return false;
      if (engine.directGroupGrants || global.bindingsOf.has(name)) return true;
      return (projectsOf.get(name) ?? []).some((project) =>
        engine.policy.projects.get(project)!.bindings.some(({ member }) => member === name),
      );
    });
  }

  *#companies({ scope: whole, view, within, goal, admit }: CompanyQuestion): Generator<Solution> {
    for (const scope of this.scopes.split(whole, within)) {
      const place = { scope, view };
      const candidates = once(() =>
        this.#candidates(place, within).flatMap((member) => admit(member, place) ?? []),
      );
      yield this.solver.solve({ within, candidates, goal: and(view.domain, goal(place), scope.domain()) });
      if (this.solver.budget.exhausted) return;
    }
  }

  /** Groups first, because those make the most telling witnesses. */
  #candidates({ scope, view }: Place, within: Region): Member[] {
    const regions = scope.project === undefined ? [within] : this.scopes.regionsOf(scope.project);
    const names = this.models.flatMap((model, index) => {
      const lines = model.linesWith(model.project(scope.project));
      const key = `${index} ${this.views.indexOf(view)} ${keyOf(within)}`;
      const global = this.#nearClauses.get(key) ?? this.#near(model, model.global, view, within);
      this.#nearClauses.set(key, global);
      const inScope = regions.flatMap((region) =>
        shortlist(global, [region]).filter(({ object }) => mayShare(object, region.object)),
      );
      const own = lines.slice(1).flatMap((set) => this.#near(model, set, view, within));
      const holders = [...inScope, ...own].map(({ holder }) => holder);
      this.solver.budget.spend(10 * holders.length);
      return holdersOf(new Set(holders), lines);
    });
    const forms = Array.from(new Set(names), (name) => this.formsOf(name));
    const likelier = forms.map(([first]) => first);
    return [
      ...likelier.filter(({ as }) => as === 'group'),
      ...likelier.filter(({ as }) => as !== 'group'),
      ...forms.map(([, second]) => second),
    ];
  }

  #near(model: PolicyModel, { clauses }: Lines, view: View, within: Region): Clause[] {
    const readings = view.readings(model.engine.policy.settings);
    const isNear = (area: Region | undefined): boolean => area !== undefined && mayOverlap(area, within);
    return shortlist(clauses, [within]).filter((clause) =>
      readings.some((reading) => isNear(readAs(clause, reading))),
    );
  }
}
