import type { Shape } from '../patterns/outline.ts';

const WINDOW_LENGTHS = [16, 8, 4, 2];
const MOST_WINDOWS_TRIED = 48;
const BASE = 0x01000193;
const FILTER_BITS_PER_KEY = 64;

const POWERS = [1];
for (let length = 0; length < WINDOW_LENGTHS[0]!; length++) POWERS.push(Math.imul(POWERS[length]!, BASE));

/** Hashes of the first 0, 1, 2… characters of a text, from which any window's hash follows. */
let prefixHashes = new Int32Array(256);

function hashPrefixes(text: string): Int32Array {
  if (prefixHashes.length <= text.length) prefixHashes = new Int32Array(2 * text.length);
  const hashes = prefixHashes;
  for (let index = 0, hash = 0; index < text.length; index++) {
    hashes[index + 1] = hash = (Math.imul(hash, BASE) + text.charCodeAt(index)) | 0;
  }
  return hashes;
}

function windowKey(hashes: Int32Array, start: number, length: number): number {
  return Math.imul(hashes[start + length]! - Math.imul(hashes[start]!, POWERS[length]!), 0x9e3779b1) >>> 2;
}

export const hasNeedle = (shape: Shape): boolean =>
  shape.some((piece) => piece.length >= WINDOW_LENGTHS.at(-1)!);

/** Gives each shape a key: the hash of a short window of its literal text, shared with as few others as can be. */
export class NeedleChooser {
  readonly lengths = new Set<number>();
  readonly #shapesOn = new Map<number, number>();

  keyOf(shape: Shape): number {
    let best = { key: 0, length: 0, load: Infinity };
    for (const piece of shape.toSorted((a, b) => b.length - a.length)) {
      const length = WINDOW_LENGTHS.find((candidate) => candidate <= piece.length);
      if (length === undefined || best.load === 0) break;
      const hashes = hashPrefixes(piece);
      const lastStart = piece.length - length;
      const stride = Math.ceil((lastStart + 1) / MOST_WINDOWS_TRIED);
      // From the end, where names of one family usually differ.
      for (let start = lastStart; start >= 0 && best.load > 0; start -= stride) {
        const key = windowKey(hashes, start, length);
        const load = this.#shapesOn.get(key) ?? 0;
        if (load < best.load) best = { key, length, load };
      }
    }
    this.#shapesOn.set(best.key, best.load + 1);
    this.lengths.add(best.length);
    return best.key;
  }
}

/** Finds what is filed under the windows that occur in a text, in time that depends on the text alone. */
export class NeedleIndex<Entry> {
  readonly #entries: ReadonlyMap<number, Entry>;
  readonly #lengths: readonly number[];
  /** One bit per key, to spare most windows a look-up in the map. */
  readonly #filter: Int32Array;
  readonly #shift: number;

  constructor(entries: ReadonlyMap<number, Entry>, lengths: Iterable<number>) {
    this.#entries = entries;
    this.#lengths = [...lengths];
    const bits = Math.min(30, Math.ceil(Math.log2((entries.size + 1) * FILTER_BITS_PER_KEY)));
    this.#shift = 30 - bits;
    this.#filter = new Int32Array(2 ** (bits - 5));
    for (const key of entries.keys()) {
      const bit = key >>> this.#shift;
      this.#filter[bit >>> 5]! |= 1 << bit;
    }
  }

  /** May report an entry more than once, and one whose window only shares a hash. */
  search(text: string, found: (entry: Entry) => void): void {
    const hashes = hashPrefixes(text);
    const filter = this.#filter;
    const shift = this.#shift;
    for (const length of this.#lengths) {
      for (let start = text.length - length; start >= 0; start--) {
        const key = windowKey(hashes, start, length);
        const bit = key >>> shift;
        const entry = filter[bit >>> 5]! & (1 << bit) ? this.#entries.get(key) : undefined;
        if (entry !== undefined) found(entry);
      }
    }
  }
}
