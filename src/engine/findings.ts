import { ALLOWS, BLOCKS, type Clause, DENIES_STRICTLY } from './clauses.ts';
import { IDENTITY, NONE, type Reach } from './reach.ts';
import type { Visitor } from './shelf.ts';

/** An identity holds the rules of the names within this many `g` edges. */
export const MAX_ROLE_DEPTH = 10;

// A slot has a cell for each effect, at the effect's own value.
const CELLS = 5;

/** For one request, which effects each of the caller's identities holds a matching rule for. */
export class Findings implements Visitor<Clause> {
  /** The slots of the identities that hold any matching rule are the first `count` of these. */
  readonly identities: Int32Array;
  count = 0;
  readonly #reach: Reach;
  readonly #effectsAt: Int32Array;
  readonly #roundAt: Float64Array;
  /** How many more edges an effect could still travel back from a slot. */
  readonly #stepsLeft: Int32Array;
  readonly #witness: Int32Array;
  readonly #matched: Clause[] = [];
  #matches = 0;
  #round = 0;
  #resource = '';
  #action = '';
  #object = '';

  constructor(reach: Reach) {
    const slots = reach.nameAt.length;
    this.#reach = reach;
    this.identities = new Int32Array(slots);
    this.#effectsAt = new Int32Array(slots);
    this.#roundAt = new Float64Array(slots);
    this.#stepsLeft = new Int32Array(slots * CELLS);
    this.#witness = new Int32Array(slots * CELLS);
  }

  start(resource: string, action: string, object: string): void {
    this.#resource = resource;
    this.#action = action;
    this.#object = object;
    this.#round++;
    this.count = this.#matches = 0;
  }

  visit(clause: Clause, slot: number): void {
    if (
      !clause.resource.matches(this.#resource) ||
      !clause.action.matches(this.#action) ||
      !clause.object.matches(this.#object)
    ) {
      return;
    }
    const match = this.#matches++;
    this.#matched[match] = clause;
    for (let effect = ALLOWS; effect <= DENIES_STRICTLY; effect <<= 1) {
      if (clause.effects & effect) this.#credit(slot, effect, MAX_ROLE_DEPTH, match);
    }
  }

  matchedClauses(): Set<Clause> {
    return new Set(this.#matched.slice(0, this.#matches));
  }

  /** Only for slots among `identities`. */
  effectsAt(slot: number): number {
    return this.#effectsAt[slot]!;
  }

  /** Allowed as Argo CD judges one identity alone. */
  allows(slot: number): boolean {
    return (this.#effectsAt[slot]! & (ALLOWS | BLOCKS)) === ALLOWS;
  }

  /** A matching clause that gives the identity this effect. */
  witness(slot: number, effect: number): Clause {
    return this.#matched[this.#witness[slot * CELLS + effect]!]!;
  }

  #credit(slot: number, effect: number, stepsLeft: number, match: number): void {
    const reach = this.#reach;
    const cell = slot * CELLS + effect;
    if (this.#roundAt[slot] !== this.#round) {
      this.#roundAt[slot] = this.#round;
      this.#effectsAt[slot] = 0;
      if (reach.flagsAt[slot]! & IDENTITY) this.identities[this.count++] = slot;
    }
    if (this.#effectsAt[slot]! & effect && this.#stepsLeft[cell]! >= stepsLeft) return;
    this.#effectsAt[slot]! |= effect;
    this.#stepsLeft[cell] = stepsLeft;
    this.#witness[cell] = match;
    if (stepsLeft === 0) return;
    for (let link = reach.firstLinkAt[slot]!; link !== NONE; link = reach.nextLink[link]!) {
      this.#credit(reach.linkSource[link]!, effect, stepsLeft - 1, match);
    }
  }
}
