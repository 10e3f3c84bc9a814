import type { Shape } from '../patterns/outline.ts';
import { firstSegment } from '../policy/catalogue.ts';
import { addTo } from '../policy/group-by.ts';
import { forEachInSteps, type Steps } from '../policy/steps.ts';
import type { Clause } from './clauses.ts';
import { HAS_BROAD_RULES, HAS_RULES, type Names } from './names.ts';
import { hasNeedle, NeedleChooser, NeedleIndex } from './needles.ts';
import type { Reach } from './reach.ts';
import { Shelf, type Visitor } from './shelf.ts';

/** Below this many clauses, or patterns under one first segment, looking at each is quicker than an index. */
const FEW = 32;

/** Narrows a set of clauses to those that the caller holds and that the object's text could match. */
export class ClauseIndex {
  readonly #broad: Shelf<Clause>;
  readonly #bySegment: ReadonlyMap<string, Shelf<Clause>> | undefined;
  readonly #byNeedle: NeedleIndex<Shelf<Clause>> | undefined;
  #searches = 0;

  constructor(
    broad: Shelf<Clause>,
    bySegment?: ReadonlyMap<string, Shelf<Clause>>,
    byNeedle?: NeedleIndex<Shelf<Clause>>,
  ) {
    this.#broad = broad;
    this.#bySegment = bySegment;
    this.#byNeedle = byNeedle;
  }

  visitCandidates(reach: Reach, object: string, segment: string, visitor: Visitor<Clause>): void {
    this.#broad.visitReached(reach, 0, reach.size, HAS_BROAD_RULES, visitor);
    this.#bySegment?.get(segment)?.visitReached(reach, 0, reach.size, HAS_RULES, visitor);
    if (this.#byNeedle !== undefined) this.#visitByNeedle(this.#byNeedle, reach, object, visitor);
  }

  #visitByNeedle(
    index: NeedleIndex<Shelf<Clause>>,
    reach: Reach,
    object: string,
    visitor: Visitor<Clause>,
  ): void {
    const search = ++this.#searches;
    index.search(object, (shelf) => {
      if (shelf.lastSearch !== search) shelf.visitReached(reach, 0, reach.size, HAS_RULES, visitor);
      shelf.lastSearch = search;
    });
  }
}

/** The first segment that every object of this shape has, if the shape fixes it. */
function segmentOf(shape: Shape): string | undefined {
  const prefix = shape[0]!;
  return shape.length === 1 || prefix.includes('/') ? firstSegment(prefix) : undefined;
}

function file<Key>(drawers: Map<Key, Clause[]>, key: Key, clause: Clause): void {
  if (drawers.get(key)?.at(-1) !== clause) addTo(drawers, key, clause);
}

export function* indexClauses(clauses: readonly Clause[], names: Names, traits: number): Steps<ClauseIndex> {
  const shelve = (items: readonly Clause[], more: number): Shelf<Clause> =>
    new Shelf(
      items.map(({ holder }) => names.add(holder, traits | HAS_RULES | more)),
      items,
    );
  function* shelveEach<Key>(drawers: Map<Key, Clause[]>): Steps<Map<Key, Shelf<Clause>>> {
    const shelves = new Map<Key, Shelf<Clause>>();
    yield* forEachInSteps(drawers, ([key, drawer]) => shelves.set(key, shelve(drawer, 0)));
    return shelves;
  }
  if (clauses.length <= FEW) return new ClauseIndex(shelve(clauses, HAS_BROAD_RULES));

  const broad: Clause[] = [];
  const bySegment = new Map<string, Clause[]>();
  const byNeedle = new Map<number, Clause[]>();
  const shapesUnder = new Map<string, number>();
  const placed = new Map<Shape, string | number>();
  const needles = new NeedleChooser();

  function placeOf(shape: Shape): string | number {
    const segment = segmentOf(shape);
    if (segment === undefined) return needles.keyOf(shape);
    const crowd = shapesUnder.get(segment) ?? 0;
    shapesUnder.set(segment, crowd + 1);
    return crowd < FEW || !hasNeedle(shape) ? segment : needles.keyOf(shape);
  }

  yield* forEachInSteps(clauses, (clause) => {
    const { shapes } = clause.object;
    if (shapes.some((shape) => segmentOf(shape) === undefined && !hasNeedle(shape))) {
      broad.push(clause);
      return;
    }
    for (const shape of shapes) {
      let place = placed.get(shape);
      if (place === undefined) placed.set(shape, (place = placeOf(shape)));
      if (typeof place === 'string') file(bySegment, place, clause);
      else file(byNeedle, place, clause);
    }
  });
  return new ClauseIndex(
    shelve(broad, HAS_BROAD_RULES),
    yield* shelveEach(bySegment),
    byNeedle.size === 0 ? undefined : new NeedleIndex(yield* shelveEach(byNeedle), needles.lengths),
  );
}
