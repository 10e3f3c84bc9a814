import { LRUCache } from 'lru-cache';
import type { Check } from '../../engine/request.ts';
import { attempt, Budget, SEARCH_STEPS, type Unknown } from './budget.ts';
import { and, type Formula, holds, inAny, narrow, not } from './formula.ts';
import type { Member } from './members.ts';
import { keyOf, type Region } from './region.ts';
import { findRequest, type SearchResult } from './search.ts';

export interface Found {
  readonly kind: 'found';
  readonly witness: Check;
  /** The names that the solver chose for the caller. */
  readonly members: readonly Member[];
}

export type Solution = Found | { readonly kind: 'none' } | Unknown;

export const NO_SOLUTION: Solution = { kind: 'none' };

export interface Question {
  readonly goal: Formula;
  /** The request is in this region. */
  readonly within: Region;
  /** The names that `amongChosen` may choose from. */
  readonly candidates?: () => readonly Member[];
  /** Set when only the kind of the answer matters. */
  readonly anyWitness?: boolean;
}

type Compound = Exclude<Formula, boolean>;

/** What one branch has settled, and the choices that are still open in it. */
interface Branch {
  readonly all: Region[];
  readonly none: Region[];
  readonly members: Member[];
  /** What must be false of every member, present or to come. */
  readonly bans: ((member: Member) => Formula)[];
  readonly open: Compound[];
}

interface Run {
  readonly budget: Budget;
  readonly candidates: () => readonly Member[];
  readonly readable: boolean;
}

const MOST_REGIONS_REMEMBERED = 16;

/** The first solution found, else a doubt if there was one. */
export function firstFound(solutions: Iterable<Solution>): Solution {
  let result = NO_SOLUTION;
  for (const solution of solutions) {
    if (solution.kind === 'found') return solution;
    if (solution.kind === 'unknown') result = solution;
  }
  return result;
}

/**
 * Finds a request and a caller that make a formula true. It takes a request that fits what is settled, and
 * branches only on a choice which that request fails, so most rules are never looked at.
 */
export class Solver {
  /** For all questions together. Each also has a limit of its own. */
  readonly budget: Budget;
  readonly #searches = new LRUCache<string, SearchResult>({ max: 20_000 });

  constructor(steps: number) {
    this.budget = new Budget(steps);
  }

  solve({ goal, within, candidates = () => [], anyWitness = false }: Question): Solution {
    if (goal === false) return NO_SOLUTION;
    const run = { budget: new Budget(SEARCH_STEPS, this.budget), candidates, readable: false };
    const root = { all: [within], none: [], members: [], bans: [], open: [] };
    const rough = attempt(() => this.#explore(root, goal, run));
    if (rough.kind === 'none' || anyWitness) return rough;
    const readable = attempt(() => this.#explore(root, goal, { ...run, readable: true }));
    return readable.kind === 'found' ? readable : rough;
  }

  #explore(parent: Branch, assumed: Formula, run: Run, joining?: Member): Solution {
    const branch = extend(parent, assumed, run.budget, joining);
    if (branch === undefined) return NO_SOLUTION;
    const { members, open } = branch;
    const result = this.#search(branch, run);
    if (result.kind === 'none') return result;
    // Without a request to go by, the open choices may still all prove impossible.
    const unmet =
      result.kind === 'found' ? open.filter((goal) => !holds(goal, result.witness, members)) : open;
    if (unmet.length === 0) return result.kind === 'found' ? { ...result, members } : result;
    const choice = unmet.reduce((best, goal) => (width(goal) < width(best) ? goal : best));
    return firstFound(
      this.#options({ ...branch, open: open.filter((goal) => goal !== choice) }, choice, run),
    );
  }

  *#options(branch: Branch, choice: Compound, run: Run): Generator<Solution> {
    if ('regions' in choice) {
      for (const region of choice.regions) yield this.#explore(branch, inAny([region]), run);
    } else if ('parts' in choice) {
      // Each option rules out the earlier ones, so that no case is searched twice.
      for (const [index, part] of choice.parts.entries())
        yield this.#explore(branch, and(part, ...choice.parts.slice(0, index).map(not)), run);
    } else {
      const { members } = branch;
      for (const member of members) yield this.#explore(branch, choice.of(member), run);
      const hasSubject = members.some(({ as }) => as === 'subject');
      for (const member of run.candidates()) {
        run.budget.spend(4);
        if (members.includes(member) || (hasSubject && member.as === 'subject')) continue;
        const goal = choice.of(member);
        if (goal !== false) yield this.#explore(branch, goal, run, member);
      }
    }
  }

  #search({ all, none }: Branch, { budget, readable }: Run): SearchResult {
    if (all.length + none.length > MOST_REGIONS_REMEMBERED)
      return findRequest(all, none, { budget, readable });
    const key = `${readable} ${all.map(keyOf).join('')} ${none.map(keyOf).join('')}`;
    const result = this.#searches.get(key) ?? findRequest(all, none, { budget, readable });
    if (!budget.exhausted) this.#searches.set(key, result);
    return result;
  }
}

const width = (choice: Compound): number =>
  'regions' in choice ? choice.regions.length : 'parts' in choice ? choice.parts.length : Infinity;

/** The branch with all that follows from one more formula without a choice. Undefined on a plain contradiction. */
function extend(parent: Branch, assumed: Formula, budget: Budget, joining?: Member): Branch | undefined {
  budget.spend(20 + parent.none.length);
  const all = [...parent.all];
  const none = new Set(parent.none);
  const members = joining ? [...parent.members, joining] : parent.members;
  const bans = [...parent.bans];
  const open = [...parent.open];
  const pending = [...(joining ? bans.map((ban) => not(ban(joining))) : []), assumed];

  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const formula = narrow(next, all, budget);
    if (formula === false) return undefined;
    if (formula === true) continue;
    if (formula.op === 'and') {
      pending.push(...formula.parts);
    } else if (formula.op === 'out') {
      for (const region of formula.regions) none.add(region);
    } else if (formula.op === 'none') {
      bans.push(formula.of);
      pending.push(...members.map((member) => not(formula.of(member))));
    } else if (formula.op === 'in' && formula.regions.length === 1) {
      all.push(formula.regions[0]!);
      pending.push(...open.splice(0));
    } else {
      open.push(formula);
    }
  }
  return { all, none: [...none], members, bans, open };
}
