import type { Semantics } from '../../engine/request.ts';
import type { PolicyIdentity } from '../identities.ts';

/** An action that is `*` or ends in `/*` stands for every action that starts with the rest. */
export interface Operation {
  readonly resource: string;
  readonly action: string;
}

/** The objects that a cell ranges over: every name of one line, not only those that exist today. */
export type Scope =
  | { readonly kind: 'project'; readonly name: string }
  /** Every project that the policy does not name, which only a wildcard can reach. */
  | { readonly kind: 'other-projects' }
  /** What belongs to no named project: accounts, keys, and clusters and repositories by their URL. */
  | { readonly kind: 'global' }
  | { readonly kind: 'object'; readonly name: string };

/** A scope's columns, as positions in the matrix's `operations`. */
export interface Section {
  readonly scope: Scope;
  readonly operations: readonly number[];
}

const COVERAGES = ['none', 'some', 'all', 'unknown'] as const;
/** How many of a cell's requests are allowed. `unknown` is a search that could not be finished. */
export type Coverage = (typeof COVERAGES)[number];

/** A cell under both semantics, whichever the engine answers with. */
export interface Cell extends Readonly<Record<Semantics, Coverage>> {
  /** Argo CD allows a request here that strict refuses. */
  readonly argocdOnly: boolean;
}

export interface MatrixLayout {
  readonly rows: readonly PolicyIdentity[];
  readonly operations: readonly Operation[];
  readonly sections: readonly Section[];
}

export interface Matrix extends MatrixLayout {
  readonly semantics: Semantics;
  /** For each row, one character a column: the sections in order, and in each its operations. */
  readonly cells: readonly string[];
  /** What each character means. */
  readonly legend: Readonly<Record<string, Cell>>;
}

const SYMBOLS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef';

/** The character code that stands for a cell. Never 0. */
export function codeOf({ strict, argocd, argocdOnly }: Cell): number {
  return SYMBOLS.charCodeAt(
    COVERAGES.indexOf(strict) + 4 * COVERAGES.indexOf(argocd) + (argocdOnly ? 16 : 0),
  );
}

export const LEGEND: Matrix['legend'] = Object.fromEntries(
  COVERAGES.flatMap((strict) =>
    COVERAGES.flatMap((argocd) =>
      [false, true].map((argocdOnly) => {
        const cell = { strict, argocd, argocdOnly };
        return [String.fromCharCode(codeOf(cell)), cell];
      }),
    ),
  ),
);

/** Each section with the column at which it starts in a row of `cells`. */
export function placedSections({
  sections,
}: Pick<MatrixLayout, 'sections'>): (Section & { start: number })[] {
  let end = 0;
  return sections.map((section) => ({
    ...section,
    start: (end += section.operations.length) - section.operations.length,
  }));
}

export function columnCount({ sections }: Pick<MatrixLayout, 'sections'>): number {
  return sections.reduce((count, { operations }) => count + operations.length, 0);
}
