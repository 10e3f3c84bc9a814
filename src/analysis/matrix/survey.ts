import { ALLOWS, BLOCKS, type Clause } from '../../engine/clauses.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Trace } from '../../engine/evaluator.ts';
import type { Check, Decision } from '../../engine/request.ts';
import { MATCH_ANYTHING } from '../../patterns/pattern.ts';
import type { Project } from '../../policy/model.ts';
import { Budget, contains, EVERY_REQUEST, findRequest, type Region } from '../prover/search.ts';
import type { Holder } from './holder.ts';
import type { Cell, Coverage } from './model.ts';
import { OneValue, type Range } from './ranges.ts';

/** The part of a cell that a clause matches. A field that it matches throughout is MATCH_ANYTHING. */
export interface Term extends Region {
  readonly clause: Clause;
}

/** One cell, with every clause that could bear on it. */
export interface Question {
  readonly engine: Engine;
  readonly holder: Holder;
  readonly project: Project | undefined;
  readonly resource: string;
  readonly actions: Range;
  readonly objects: Range;
  readonly terms: readonly Term[];
}

export type Goal = 'argocdAllows' | 'argocdRefuses' | 'strictAllows' | 'strictRefuses' | 'argocdOnly';

interface Constraints {
  readonly match: readonly Term[];
  readonly avoid: readonly Term[];
}

const STEPS_PER_CELL = 500_000;
const MOST_BRANCHES = 20_000;

const allows = ({ clause }: Term): boolean => (clause.effects & ALLOWS) !== 0;
const isPartial = ({ action, object }: Term): boolean =>
  action !== MATCH_ANYTHING || object !== MATCH_ANYTHING;

/** A decision under both semantics, whichever gave it. */
export function underBoth({ allowed, argocdAllows, strictRefuses }: Decision): {
  strict: boolean;
  argocd: boolean;
} {
  return { strict: allowed && !strictRefuses, argocd: allowed || argocdAllows === true };
}

/**
 * Settles a cell exactly, with `decide` as the only judge. An answer can only gain from a matching allow and
 * lose from a matching deny, so each request that is not the one sought says how that one must differ.
 */
export class Survey {
  readonly witnesses: Partial<Record<Goal, Check>> = {};
  readonly #question: Question;
  readonly #partial: readonly Term[];
  readonly #sample: Check;
  #budget: Budget | undefined;

  constructor(question: Question) {
    const { resource, actions, objects, terms } = question;
    this.#question = question;
    this.#partial = terms.some(allows) ? terms.filter(isPartial) : [];
    this.#sample = { resource, action: actions.sample, object: objects.sample };
  }

  /** Decides a request of the cell, and keeps it as a witness if it is the first of its kind. */
  observe(check: Check): void {
    this.#record(check, this.#question.holder.caller.decide(check.resource, check.action, check.object));
  }

  cell(): Cell {
    this.observe(this.#sample);
    const argocd = this.#coverage('argocdAllows', 'argocdRefuses');
    const mayDiffer = this.#partial.length === 0 || (argocd !== 'none' && semanticsMayDiffer(this.#question));
    if (!mayDiffer) return { strict: argocd, argocd, argocdOnly: false };
    const strict = this.#coverage('strictAllows', 'strictRefuses');
    return { strict, argocd, argocdOnly: this.#exists('argocdOnly') === true };
  }

  #record(check: Check, decision: Decision): void {
    const { strict, argocd } = underBoth(decision);
    this.witnesses[argocd ? 'argocdAllows' : 'argocdRefuses'] ??= check;
    this.witnesses[strict ? 'strictAllows' : 'strictRefuses'] ??= check;
    if (argocd && !strict) this.witnesses.argocdOnly ??= check;
  }

  #coverage(allowed: Goal, refused: Goal): Coverage {
    const [someAllowed, someRefused] = [this.#exists(allowed), this.#exists(refused)];
    if (someAllowed === undefined || someRefused === undefined) return 'unknown';
    return !someAllowed ? 'none' : someRefused ? 'some' : 'all';
  }

  /** Undefined when that cannot be said. */
  #exists(goal: Goal): boolean | undefined {
    if (this.witnesses[goal] || this.#partial.length === 0) return goal in this.witnesses;
    const { engine, holder } = this.#question;
    const pending: Constraints[] = [{ match: [], avoid: [] }];
    const tried = new Set<string>();
    let isExact = true;
    for (const constraints of pending) {
      const check = this.#requestWithin(constraints);
      if (check === 'unknown') isExact = false;
      if (typeof check === 'string') continue;
      const { decision, trace } = engine.trace(holder.caller, check);
      this.#record(check, decision);
      if (this.witnesses[goal]) return true;
      if (trace === undefined || pending.length > MOST_BRANCHES) {
        isExact &&= trace === undefined;
        continue;
      }
      for (const next of this.#branches(goal, constraints, check, trace)) {
        const key = [next.match, next.avoid]
          .map((terms) =>
            terms
              .map((term) => this.#partial.indexOf(term))
              .sort((a, b) => a - b)
              .join(),
          )
          .join(' ');
        if (tried.size < tried.add(key).size) pending.push(next);
      }
    }
    return isExact ? false : undefined;
  }

  /** Every request that meets the goal within the constraints lies within one of these narrower ones. */
  #branches(goal: Goal, { match, avoid }: Constraints, check: Check, trace: Trace): Constraints[] {
    const { holder, project } = this.#question;
    const open = this.#partial.filter((term) => !match.includes(term) && !avoid.includes(term));
    const [matched, missed] = [
      open.filter((term) => contains(term, check)),
      open.filter((term) => !contains(term, check)),
    ];
    let toMatch: Term[];
    let toAvoid: Term[];
    if (goal === 'strictAllows' || !underBoth(trace.decision).argocd) {
      // One allow is enough, except where Argo CD cannot see the one that satisfies the strict steps.
      const needed = goal === 'strictAllows' && (holder.isToken || project?.problems.length) ? 2 : 1;
      toMatch = match.filter(allows).length < needed ? missed.filter(allows) : [];
      toAvoid = matched.filter((term) => !allows(term));
    } else {
      const verdicts = goal === 'argocdRefuses' ? [trace.argocd] : [trace.argocd, trace.strictSteps];
      const isDeciding = ({ clause }: Term): boolean => verdicts.some(({ rule }) => rule === clause.rule);
      const deciding = this.#question.terms.filter(isDeciding);
      const anyDenyCounts = verdicts[1]?.reason === 'allow-rule';
      const granted = holder
        .heldByEachIn(project)
        .filter((held) => deciding.some(({ clause }) => held.has(clause.holder)));
      toMatch = missed.filter(
        (term) => !allows(term) && (anyDenyCounts || granted.some((held) => held.has(term.clause.holder))),
      );
      toAvoid = matched.filter(isDeciding);
    }
    return [
      ...toMatch.map((term) => ({ match: [...match, term], avoid })),
      ...toAvoid.map((term) => ({ match, avoid: [...avoid, term] })),
    ];
  }

  #requestWithin(constraints: Constraints): Check | 'none' | 'unknown' {
    const { match, avoid } = constraints;
    const { resource, actions, objects } = this.#question;
    const guessed = (range: Range, field: 'action' | 'object'): string[] =>
      [range.sample, ...match.flatMap((term) => range.guesses(term[field]))].filter(
        (value) => range.has(value) && match.every((term) => term[field].matches(value)),
      );
    for (const action of guessed(actions, 'action')) {
      for (const object of guessed(objects, 'object')) {
        const check = { resource, action, object };
        if (!avoid.some((term) => contains(term, check))) return check;
      }
    }
    const cell = {
      resource: new OneValue(resource).pattern(),
      action: actions.pattern(),
      object: objects.pattern(),
    };
    const options = { budget: (this.#budget ??= new Budget(STEPS_PER_CELL)), readable: false };
    for (const excluded: Region[] = [...avoid]; ;) {
      const result = findRequest([cell, ...match], excluded, options);
      if (result.kind !== 'found') return result.kind;
      if (objects.has(result.witness.object)) return result.witness;
      excluded.push({ ...EVERY_REQUEST, object: objects.exclusion!(result.witness.object) });
    }
  }
}

/** False only where strict is sure to allow whatever Argo CD allows, which spares three searches. */
function semanticsMayDiffer({ engine, holder, project, terms }: Question): boolean {
  if (holder.isSuspect || project?.problems.length) return true;
  const denies = terms.filter((term) => !allows(term));
  if (denies.some(({ clause }) => holder.ownNames.length > 1 || !(clause.effects & BLOCKS))) return true;
  const [everyone, byDefault] = holder.heldByEachIn(project);
  if (terms.some(({ clause }) => everyone!.has(clause.holder))) return true;
  if (engine.policy.settings.defaultRole === '') return false;
  const defaults = terms.filter(({ clause }) => byDefault!.has(clause.holder));
  return !defaults.every(allows) && (!engine.tables.defaultRoleIsLockout || defaults.some(allows));
}
