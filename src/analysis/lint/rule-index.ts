import type { Pattern } from '../../patterns/pattern.ts';
import type { Project, Rule } from '../../policy/model.ts';
import { mayShare, type Region } from '../prover/region.ts';
import { remembered } from './remembered.ts';
import type { Verb } from './verbs.ts';

/** A rule that matches some real request. */
export interface LiveRule extends Region {
  readonly rule: Rule;
  readonly project: Project | undefined;
  readonly verbs: readonly Verb[];
  /** False for the built-in rules, and for the one that each AppProject role gets. */
  readonly written: boolean;
}

/** Whether a pattern names nothing in particular: it matches objects that no author could have had in mind. */
export const isEverywhere = (object: Pattern, { objects }: Verb): boolean =>
  objects.unforeseen.every((value) => object.matches(value));

/** Up to this many rules, looking at each is quicker than an index. */
const FEW = 16;
/** The most rules that one rule is compared with, for each verb. */
const MOST_COMPARED = 200;

type Span = readonly [from: number, to: number];

/** Rules in the order of one literal end of their objects. */
class Ends {
  readonly rules: LiveRule[];
  readonly #keys: string[];
  readonly #lengths: number[];

  constructor(keyed: [key: string, rule: LiveRule][]) {
    keyed.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this.rules = keyed.map(([, rule]) => rule);
    this.#keys = keyed.map(([key]) => key);
    this.#lengths = [...new Set(this.#keys.map((key) => key.length))].sort((a, b) => b - a);
  }

  /** Where the keys are that start with this one or that it starts with, the closest first. */
  spansOf(key: string): Span[] {
    const spans: Span[] = [[this.#firstFrom(key), this.#firstFrom(`${key}\uffff`)]];
    for (const length of this.#lengths) {
      if (length >= key.length) continue;
      const start = key.slice(0, length);
      const from = this.#firstFrom(start);
      if (this.#keys[from] === start) spans.push([from, this.#firstFrom(`${start}\0`)]);
    }
    return spans;
  }

  #firstFrom(key: string): number {
    let low = 0;
    for (let high = this.#keys.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.#keys[middle]! < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

const sizeOf = (spans: readonly Span[]): number => spans.reduce((sum, [from, to]) => sum + to - from, 0);
const prefixOf = (shape: readonly string[]): string => shape[0]!;
const suffixOf = (shape: readonly string[]): string => shape.at(-1)!.split('').reverse().join('');

/** Finds the rules that may overlap a pattern, without looking at them all. */
export class RuleIndex {
  readonly rules: readonly LiveRule[];
  #prefixes: Map<Verb, Ends> | undefined;
  #suffixes: Map<Verb, Ends> | undefined;
  #everywhere: Map<Verb, boolean> | undefined;

  constructor(rules: readonly LiveRule[]) {
    this.rules = rules;
  }

  has(verb: Verb): boolean {
    if (this.rules.length <= FEW) return this.rules.some(({ verbs }) => verbs.includes(verb));
    return this.#ends((this.#prefixes ??= new Map()), verb, prefixOf).rules.length > 0;
  }

  /** Whether one of the global rules has this verb on every object. */
  hasEverywhere(verb: Verb): boolean {
    return remembered((this.#everywhere ??= new Map<Verb, boolean>()), verb, () =>
      this.rules.some(
        (rule) => !rule.project && rule.verbs.includes(verb) && isEverywhere(rule.object, verb),
      ),
    );
  }

  near(verb: Verb, object: Pattern): LiveRule[] {
    if (this.rules.length <= FEW)
      return this.rules.filter((rule) => rule.verbs.includes(verb) && mayShare(rule.object, object));
    const found = new Set<LiveRule>();
    let left = MOST_COMPARED;
    for (const shape of object.shapes) {
      let ends = this.#ends((this.#prefixes ??= new Map()), verb, prefixOf);
      let spans = ends.spansOf(prefixOf(shape));
      if (sizeOf(spans) > FEW) {
        const suffixes = this.#ends((this.#suffixes ??= new Map()), verb, suffixOf);
        const bySuffix = suffixes.spansOf(suffixOf(shape));
        if (sizeOf(bySuffix) < sizeOf(spans)) [ends, spans] = [suffixes, bySuffix];
      }
      // Short spans go first, so that a crowd under one key cannot hide a rule under another.
      for (const [from, to] of spans.sort((a, b) => a[1] - a[0] - (b[1] - b[0]))) {
        for (let at = from; at < to && left > 0; at++, left--)
          if (mayShare(ends.rules[at]!.object, object)) found.add(ends.rules[at]!);
      }
    }
    return [...found];
  }

  #ends(known: Map<Verb, Ends>, verb: Verb, keyOf: typeof prefixOf): Ends {
    return remembered(known, verb, () => {
      const keyed: [string, LiveRule][] = [];
      for (const rule of this.rules)
        if (rule.verbs.includes(verb))
          for (const shape of rule.object.shapes) keyed.push([keyOf(shape), rule]);
      return new Ends(keyed);
    });
  }
}
