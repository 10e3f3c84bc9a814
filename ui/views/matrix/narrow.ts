import { type Matrix, placedSections } from '../../../src/analysis/matrix/model.ts';
import type { Filters } from './filters.ts';

/** Drops the rows and the scopes that hold nothing of what is to be shown. Everyone's row always stays. */
export function narrowed(matrix: Matrix, show: Filters['show']): Matrix {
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

  const rows = [...matrix.rows.keys()].filter((row) => row === 0 || isOfNote(row, 0, everyone.length));
  // What everyone may do keeps a scope only when there is no one else to show.
  const telling = rows.length > 1 && show === 'grants' ? rows.slice(1) : rows;
  const kept = sections.filter(({ start, end }) => telling.some((row) => isOfNote(row, start, end)));
  const cellsOf = (all: string): string =>
    kept.length === sections.length ? all : kept.map(({ start, end }) => all.slice(start, end)).join('');
  return {
    ...matrix,
    sections: kept,
    rows: rows.map((row) => matrix.rows[row]!),
    cells: rows.map((row) => cellsOf(matrix.cells[row]!)),
  };
}
