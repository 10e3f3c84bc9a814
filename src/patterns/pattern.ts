import { RE2JS, RE2JSException } from 're2js';
import { accepts, buildAutomaton } from './automaton.ts';
import { PatternSyntaxError } from './cursor.ts';
import type { Expression } from './expression.ts';
import { overlappingEnds, parseGlob, withOverlaps } from './glob.ts';
import { BLANK_OUTLINE, fitsShape, type Outline, outlineOf, type Shape } from './outline.ts';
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
  readonly #endsOverlap: boolean;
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
    // Copied to shed the spare room that growing arrays keep: a large policy has many patterns.
    this.shapes = shapes.map((shape) => shape.slice());
    this.#sureOf = sureOf;
    this.literal = shapes.length === 1 && shapes[0]!.length === 1 ? shapes[0]![0] : undefined;
    this.#endsOverlap =
      mode === 'glob' && expression !== undefined && overlappingEnds(expression) !== undefined;
  }

  matches(value: string): boolean {
    return this.literal === undefined ? this.#matchesByShape(value) : value === this.literal;
  }

  /** Exactly the matching values, for provers. Undefined for an invalid pattern or an uncommon regex. */
  expression(): Expression | undefined {
    if (this.error !== undefined) return undefined;
    const expression = this.#parse();
    return expression && this.#endsOverlap ? withOverlaps(expression) : expression;
  }

  #parse(): Expression | undefined {
    return this.mode === 'glob' ? parseGlob(this.source) : parseCommonRegex(this.source);
  }

  #matchesByShape(value: string): boolean {
    const { shapes } = this;
    if (this.#endsOverlap) return value.startsWith(shapes[0]![0]!) && value.endsWith(shapes[0]![1]!);
    for (let index = 0; index < shapes.length; index++) {
      if (!fitsShape(shapes[index]!, value)) continue;
      if (this.#sureOf === 'all' || (this.#sureOf === 'single-lines' && !value.includes('\n'))) return true;
      this.#matchInFull ??= compileAutomaton(this.expression()!);
      return this.#matchInFull(value);
    }
    return false;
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
