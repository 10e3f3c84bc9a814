import type { PolicyIdentity } from '../../../analysis/identities.ts';
import {
  type Cell,
  type Coverage,
  type Matrix,
  type Operation,
  placedSections,
  type Scope,
} from '../../../analysis/matrix/model.ts';
import type { Semantics } from '../../../engine/request.ts';

export interface Report {
  readonly matrix: Matrix;
  readonly revision: string;
  readonly sources: readonly string[];
  /** The rows from here on were asked for by name. */
  readonly firstNamedRow: number;
}

/** One scope, for people to read. */
export interface Sheet {
  readonly scope: Scope;
  readonly operations: readonly Operation[];
  readonly rows: readonly { readonly identity: PolicyIdentity; readonly cells: readonly Cell[] }[];
}

export const GLYPHS: Readonly<Record<Coverage, string>> = { all: '●', some: '◐', none: '·', unknown: '?' };

export const MOST_UNLISTED_NAMED = 10;
export const DIFFERENCE_NOTE = 'Argo CD allows what strict refuses';
export const OMISSION_NOTE = 'Whoever is left out of a table has the same there as everyone.';

export const glyphOf = (cell: Cell, semantics: Semantics): string =>
  GLYPHS[cell[semantics]] + (cell.argocdOnly ? '!' : '');

/** Leaves a row out of a sheet where it only repeats everyone's, which in a large policy is nearly everywhere. */
export function* sheetsOf({ matrix, firstNamedRow }: Report): Iterable<Sheet> {
  for (const { scope, operations, start } of placedSections(matrix)) {
    const symbolsOf = (row: number): string => matrix.cells[row]!.slice(start, start + operations.length);
    const everyone = symbolsOf(0);
    const rows: Sheet['rows'][number][] = [];
    matrix.rows.forEach((identity, row) => {
      if (row > 0 && row < firstNamedRow && matrix.cells[row]!.startsWith(everyone, start)) return;
      rows.push({ identity, cells: Array.from(symbolsOf(row), (symbol) => matrix.legend[symbol]!) });
    });
    yield { scope, operations: operations.map((at) => matrix.operations[at]!), rows };
  }
}

/** Those that no sheet shows. */
export function unlistedIn({ matrix: { rows, cells }, firstNamedRow }: Report): PolicyIdentity[] {
  return rows.filter((_, row) => row > 0 && row < firstNamedRow && cells[row] === cells[0]);
}

export function differingCells({ cells, legend }: Matrix): number {
  const symbols = Object.keys(legend).filter((symbol) => legend[symbol]!.argocdOnly);
  const differing = new RegExp(`[${symbols.join('')}]`, 'g');
  return cells.reduce((count, row) => count + (row.match(differing)?.length ?? 0), 0);
}

/** Neighbouring operations on one resource, which share a heading. */
export function resourceRuns(
  operations: readonly Operation[],
): { resource: string; start: number; actions: string[] }[] {
  const runs: ReturnType<typeof resourceRuns> = [];
  operations.forEach(({ resource, action }, start) => {
    if (runs.at(-1)?.resource === resource) runs.at(-1)!.actions.push(action);
    else runs.push({ resource, start, actions: [action] });
  });
  return runs;
}
