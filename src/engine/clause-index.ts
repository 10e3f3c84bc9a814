import { addTo } from '../policy/group-by.ts';
import { forEachInSteps, type Steps } from '../policy/steps.ts';
import type { ClauseList } from './clause-list.ts';
import type { Clause } from './clauses.ts';
import type { HashedText } from './hashed-text.ts';
import { ABSENT, KeyTable } from './key-table.ts';
import { hasKey, ProbePlanner, type Probes } from './probes.ts';
import type { Entry, Shelves } from './shelves.ts';

/** Up to this many clauses, looking at each is quicker than an index. */
const FEW = 24;

/** A set of clauses on shelves, by the literal text that their objects need. */
export interface ClauseIndex {
  /** The shelf to look at whatever the object. */
  readonly broad: number;
  readonly keyed: KeyedShelves | undefined;
}

export interface ShelfVisitor {
  visitShelf(shelf: number): void;
}

export class KeyedShelves {
  readonly #table: KeyTable;
  readonly #probes: Probes;
  readonly #visited = new Set<number>();

  constructor(table: KeyTable, probes: Probes) {
    this.#table = table;
    this.#probes = probes;
  }

  /** Visits every shelf whose clauses could match the object, in time that depends on the object alone. */
  search(object: HashedText, visitor: ShelfVisitor): void {
    const table = this.#table;
    const { prefixes, suffixes, windows } = this.#probes;
    const { length } = object;
    for (let index = 0; index < prefixes.length && prefixes[index]! <= length; index++) {
      const shelf = table.get(object.prefixKey(prefixes[index]!));
      if (shelf !== ABSENT) visitor.visitShelf(shelf);
    }
    for (let index = 0; index < suffixes.length && suffixes[index]! <= length; index++) {
      const shelf = table.get(object.stretchKey(length - suffixes[index]!, suffixes[index]!));
      if (shelf !== ABSENT) visitor.visitShelf(shelf);
    }
    if (windows.length > 0) this.#searchWindows(object, visitor);
  }

  #searchWindows(object: HashedText, visitor: ShelfVisitor): void {
    const table = this.#table;
    const visited = this.#visited;
    if (visited.size > 0) visited.clear();
    for (const length of this.#probes.windows) {
      for (let start = object.length - length; start >= 0; start--) {
        const shelf = table.get(object.stretchKey(start, length));
        // A long object can hold one window many times.
        if (shelf === ABSENT || visited.has(shelf)) continue;
        visited.add(shelf);
        visitor.visitShelf(shelf);
      }
    }
  }
}

export function* indexClauses(
  clauses: readonly Clause[],
  list: ClauseList,
  shelves: Shelves,
): Steps<ClauseIndex> {
  if (clauses.length <= FEW)
    return { broad: shelves.add(clauses.map((clause) => list.add(clause))), keyed: undefined };

  const broad: Entry[] = [];
  const byKey = new Map<number, Entry[]>();
  const planner = new ProbePlanner();
  yield* forEachInSteps(clauses, (clause) => {
    const entry = list.add(clause);
    const { shapes } = clause.object;
    if (!shapes.every(hasKey)) return void broad.push(entry);
    for (const shape of shapes) {
      const key = planner.keyOf(shape);
      if (byKey.get(key)?.at(-1) !== entry) addTo(byKey, key, entry);
    }
  });
  const table = new KeyTable(byKey.size);
  yield* forEachInSteps(byKey, ([key, entries]) => table.set(key, shelves.add(entries)));
  return { broad: shelves.add(broad), keyed: new KeyedShelves(table, planner.probes()) };
}
