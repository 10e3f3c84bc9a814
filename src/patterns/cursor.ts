/** Thrown by a parser that cannot go on. */
export class PatternSyntaxError extends Error {
  override readonly name = 'PatternSyntaxError';
}

/** Reads a pattern one code point at a time. The end reads as the empty string. */
export class Cursor {
  readonly #source: string;
  #position = 0;

  constructor(source: string) {
    this.#source = source;
  }

  get atEnd(): boolean {
    return this.#position >= this.#source.length;
  }

  peek(): string {
    const width = (this.#source.codePointAt(this.#position) ?? 0) > 0xffff ? 2 : 1;
    return this.#source.slice(this.#position, this.#position + width);
  }

  next(): string {
    const next = this.peek();
    this.#position += next.length;
    return next;
  }

  /** Moves past `expected` if it comes next. */
  skip(expected: string): boolean {
    const found = this.#source.startsWith(expected, this.#position);
    if (found) this.#position += expected.length;
    return found;
  }

  /** Moves past what a sticky regex matches here, and returns it. */
  take(sticky: RegExp): string {
    const start = this.#position;
    sticky.lastIndex = start;
    if (sticky.test(this.#source)) this.#position = sticky.lastIndex;
    return this.#source.slice(start, this.#position);
  }
}

export const codePoint = (character: string): number => character.codePointAt(0)!;
