import { RE2JS, RE2JSException } from 're2js';
import { accepts, buildAutomaton } from './automaton.ts';
import { compact } from './compact.ts';
import { PatternSyntaxError } from './cursor.ts';
import type { Expression } from './expression.ts';
import { overlappingEnds, parseGlob, withOverlaps } from './glob.ts';
import {
  BLANK_OUTLINE,
  fitsShape,
  hasPrefix,
  hasSuffix,
  type Outline,
  outlineOf,
  type Shape,
} from './outline.ts';
import { parseCommonRegex } from './regex.ts';

export type MatchMode = 'glob' | 'regex';

/** A compiled resource, action or object pattern. An invalid one matches nothing. */
export class Pattern {
  readonly source: string;
  readonly mode: MatchMode;
  /** Why the pattern is invalid, if it is. */
  readonly error: string | undefined;
  /** A matching value holds every piece of one of these, and starts with its first. */
  readonly shapes: readonly Shape[];
  /** The only value that matches, if there is just one. */
  readonly literal: string | undefined;
  readonly #sureOf: Outline['sureOf'];
  // The ends of a pattern with a single gap, the commonest kind, where they are quickest to reach.
  readonly #prefix: string | undefined;
  readonly #suffix: string = '';
  readonly #shortest: number;
  #matchInFull: ((value: string) => boolean) | undefined;

  constructor(source: string, mode: MatchMode) {
    this.source = source;
    this.mode = mode;
    let outline = BLANK_OUTLINE;
    let expression: Expression | undefined;
    try {
      expression = this.#parse();
      if (expression) outline = outlineOf(expression);
      else this.#matchInFull = compileRe2(source);
    } catch (error) {
      if (!(error instanceof PatternSyntaxError || error instanceof RE2JSException)) throw error;
      this.error = error.message;
      outline = { shapes: [], sureOf: 'all' };
    }
    const { shapes, sureOf } = outline;
    this.shapes = shapes.map((shape) => shape.map(compact));
    this.#sureOf = sureOf;
    const only = this.shapes.length === 1 ? this.shapes[0]! : [];
    this.literal = only.length === 1 ? only[0] : undefined;
    if (only.length === 2 && sureOf !== 'none') [this.#prefix, this.#suffix] = only as [string, string];
    const mayOverlap =
      mode === 'glob' && expression !== undefined && overlappingEnds(expression) !== undefined;
    this.#shortest = mayOverlap ? 0 : (this.#prefix?.length ?? 0) + this.#suffix.length;
  }

  matches(value: string): boolean {
    if (this.literal !== undefined) return value === this.literal;
    if (this.#prefix === undefined) return this.#matchesByShape(value);
    return (
      value.length >= this.#shortest &&
      hasPrefix(value, this.#prefix) &&
      hasSuffix(value, this.#suffix) &&
      (this.#sureOf === 'all' || this.#confirm(value))
    );
  }

  /** Exactly the matching values, for provers. Undefined for an invalid pattern or an uncommon regex. */
  expression(): Expression | undefined {
    if (this.error !== undefined) return undefined;
    const expression = this.#parse();
    return expression && this.mode === 'glob' ? withOverlaps(expression) : expression;
  }

  #parse(): Expression | undefined {
    return this.mode === 'glob' ? parseGlob(this.source) : parseCommonRegex(this.source);
  }

  #matchesByShape(value: string): boolean {
    const { shapes } = this;
    for (let index = 0; index < shapes.length; index++) {
      if (fitsShape(shapes[index]!, value)) return this.#sureOf === 'all' || this.#confirm(value);
    }
    return false;
  }

  #confirm(value: string): boolean {
    if (this.#sureOf === 'single-lines' && !value.includes('\n')) return true;
    this.#matchInFull ??= compileAutomaton(this.expression()!);
    return this.#matchInFull(value);
  }
}

function compileRe2(source: string): (value: string) => boolean {
  const regex = RE2JS.compile(source);
  return (value) => regex.test(value);
}

function compileAutomaton(expression: Expression): (value: string) => boolean {
  const automaton = buildAutomaton(expression);
  return (value) => accepts(automaton, value);
}

export const MATCH_ANYTHING = new Pattern('*', 'glob');
