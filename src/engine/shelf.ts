import { addTo } from '../policy/group-by.ts';
import type { Reach } from './reach.ts';

export interface Visitor<Item> {
  visit(item: Item, slot: number): void;
}

const MOST_TO_SCAN = 24;

/** Items that each belong to a name, kept so that a caller pays only for its own. */
export class Shelf<Item> {
  /** Lets a search that finds this shelf twice visit it once. */
  lastSearch = 0;
  readonly #names: readonly number[];
  readonly #items: readonly Item[];
  readonly #byName: Map<number, Item[]> | undefined;

  /** Each item belongs to the name at the same index. */
  constructor(names: readonly number[], items: readonly Item[]) {
    if (names.length <= MOST_TO_SCAN) {
      this.#names = names;
      // Copied to shed the spare room that growing arrays keep.
      this.#items = items.slice();
      return;
    }
    this.#byName = new Map();
    for (const [index, name] of names.entries()) addTo(this.#byName, name, items[index]!);
    this.#names = [...this.#byName.keys()];
    this.#items = [];
  }

  /** Visits the items of the names in slots `from` up to `to`. Every name on the shelf must have the trait. */
  visitReached(reach: Reach, from: number, to: number, trait: number, visitor: Visitor<Item>): void {
    const names = this.#names;
    const byName = this.#byName;
    if (byName === undefined || names.length <= to - from) {
      for (let index = 0; index < names.length; index++) {
        const slot = reach.slotOf(names[index]!);
        if (slot < from || slot >= to) continue;
        if (byName === undefined) visitor.visit(this.#items[index]!, slot);
        else for (const item of byName.get(names[index]!)!) visitor.visit(item, slot);
      }
      return;
    }
    for (let slot = from; slot < to; slot++) {
      const own = reach.flagsAt[slot]! & trait ? byName.get(reach.nameAt[slot]!) : undefined;
      if (own) for (const item of own) visitor.visit(item, slot);
    }
  }
}
