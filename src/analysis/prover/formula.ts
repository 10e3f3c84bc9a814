import type { Check } from '../../engine/request.ts';
import type { Budget } from './budget.ts';
import type { Member } from './members.ts';
import { contains, mayOverlap, type Region, surelyCovers } from './region.ts';

/** A statement about a request and about the names that a caller has. Negation stands only at its leaves. */
export type Formula =
  | boolean
  | { readonly op: 'in' | 'out'; readonly regions: readonly Region[] }
  | { readonly op: 'and' | 'or'; readonly parts: readonly Formula[] }
  | { readonly op: 'some' | 'none'; readonly of: (member: Member) => Formula };

/** Says that a statement holds for one of a caller's names. */
export type Quantifier = (of: (member: Member) => Formula) => Formula;

/** For a caller whose names are known. */
export const among =
  (...members: readonly Member[]): Quantifier =>
  (of) =>
    or(...members.map(of));

/** For a caller whose names the solver chooses. */
export const amongChosen: Quantifier = (of) => ({ op: 'some', of });

/** For a caller with this name and any others that the solver chooses. */
export const withChosen =
  (member: Member): Quantifier =>
  (of) =>
    or(of(member), amongChosen(of));

export const inAny = (regions: readonly Region[]): Formula => regions.length > 0 && { op: 'in', regions };

export const and = (...parts: readonly Formula[]): Formula => join('and', parts);
export const or = (...parts: readonly Formula[]): Formula => join('or', parts);

function join(op: 'and' | 'or', given: readonly Formula[]): Formula {
  const decisive = op === 'or';
  const parts: Formula[] = [];
  for (const part of given) {
    if (part === decisive) return decisive;
    if (typeof part === 'boolean') continue;
    if (part.op === op) parts.push(...part.parts);
    else parts.push(part);
  }
  return parts.length > 1 ? { op, parts } : (parts[0] ?? !decisive);
}

export function not(formula: Formula): Formula {
  if (typeof formula === 'boolean') return !formula;
  switch (formula.op) {
    case 'in':
    case 'out':
      return { op: formula.op === 'in' ? 'out' : 'in', regions: formula.regions };
    case 'and':
    case 'or':
      return { op: formula.op === 'and' ? 'or' : 'and', parts: formula.parts.map(not) };
    case 'some':
    case 'none':
      return { op: formula.op === 'some' ? 'none' : 'some', of: formula.of };
  }
}

export function holds(formula: Formula, check: Check, members: readonly Member[]): boolean {
  if (typeof formula === 'boolean') return formula;
  switch (formula.op) {
    case 'in':
    case 'out':
      return formula.regions.some((region) => contains(region, check)) === (formula.op === 'in');
    case 'and':
      return formula.parts.every((part) => holds(part, check, members));
    case 'or':
      return formula.parts.some((part) => holds(part, check, members));
    case 'some':
    case 'none':
      return members.some((member) => holds(formula.of(member), check, members)) === (formula.op === 'some');
  }
}

/** A smaller formula that says the same of every request that is in all the regions. */
export function narrow(formula: Formula, all: readonly Region[], budget: Budget): Formula {
  // One list of rules stands in many places of a formula.
  const narrowed = new Map<readonly Region[], Formula>();

  function inAnyNarrowed(regions: readonly Region[]): Formula {
    budget.spend(1 + (regions.length >> 1));
    const near = regions.filter((region) => all.every((known) => mayOverlap(region, known)));
    return near.some((region) => all.some((known) => surelyCovers(region, known))) || inAny(near);
  }

  function visit(part: Formula): Formula {
    if (typeof part === 'boolean' || 'of' in part) return part;
    if ('regions' in part) {
      let inside = narrowed.get(part.regions);
      if (inside === undefined) narrowed.set(part.regions, (inside = inAnyNarrowed(part.regions)));
      return part.op === 'in' ? inside : not(inside);
    }
    const parts: Formula[] = [];
    for (const child of part.parts) {
      parts.push(visit(child));
      if (parts.at(-1) === (part.op === 'or')) break;
    }
    return join(part.op, parts);
  }
  return visit(formula);
}
