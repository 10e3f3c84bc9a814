import { type Matrix, placedSections } from '../../../src/analysis/matrix/model.ts';
import type { Filters } from './filters.ts';

/** Drops the rows and the scopes that hold nothing of what is to be shown. The first `pinned` rows always stay. */
export function narrowed(matrix: Matrix, show: Filters['show'], pinned: number): Matrix {
  if (show === 'all') return matrix;
  const sections = placedSections(matrix).map((section) => ({
    ...section,
    end: section.start + section.operations.length,
  }));
  const symbolsWhere = (test: (cell: Matrix['legend'][string]) => boolean): RegExp =>
    new RegExp(
      `[${Object.keys(matrix.legend)
        .filter((symbol) => test(matrix.legend[symbol]!))
        .join('')}]`,
    );
  const differing = symbolsWhere(({ argocdOnly }) => argocdOnly);
  const granted = symbolsWhere(({ argocd }) => argocd !== 'none');
  // Two partial cells can hold different objects, so they never count as alike.
  const partial = symbolsWhere(({ argocd }) => argocd === 'some' || argocd === 'unknown');
  const everyone = matrix.cells[0]!;
  const isOfNote = (row: number, start: number, end: number): boolean => {
    const symbols = matrix.cells[row]!.slice(start, end);
    if (show === 'differences') return differing.test(symbols);
    return row === 0
      ? granted.test(symbols)
      : symbols !== everyone.slice(start, end) || partial.test(symbols);
  };

  const rows = [...matrix.rows.keys()].filter((row) => row < pinned || isOfNote(row, 0, everyone.length));
  const scopesOf = (some: number[]): typeof sections =>
    sections.filter(({ start, end }) => some.some((row) => isOfNote(row, start, end)));
  // What everyone may do keeps a scope only when there is nothing else to show.
  const ofOthers = scopesOf(show === 'grants' ? rows.slice(1) : rows);
  const kept = ofOthers.length > 0 ? ofOthers : scopesOf([0]);
  const cellsOf = (all: string): string =>
    kept.length === sections.length ? all : kept.map(({ start, end }) => all.slice(start, end)).join('');
  return {
    ...matrix,
    sections: kept,
    rows: rows.map((row) => matrix.rows[row]!),
    cells: rows.map((row) => cellsOf(matrix.cells[row]!)),
  };
}
