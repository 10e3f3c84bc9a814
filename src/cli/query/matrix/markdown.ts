import { markdownCode, markdownTable, markdownText } from '../../output/markdown.ts';
import { counted } from '../../output/style.ts';
import { cellText, operationText, firstFew, kindLabel, scopeText } from '../wording.ts';
import {
  DIFFERENCE_NOTE,
  differingCells,
  MOST_UNLISTED_NAMED,
  OMISSION_NOTE,
  type Report,
  sheetsOf,
  unlistedIn,
} from './report.ts';

export function* markdownLines(report: Report): Iterable<string> {
  const { semantics } = report.matrix;
  yield* ['# Access matrix', '', `Revision \`${report.revision}\`, ${semantics} semantics.`];
  yield `Bold cells, where ${DIFFERENCE_NOTE}: ${counted(differingCells(report.matrix), 'cell')}.`;
  yield 'An empty cell is none, and so is a column that is left out.';
  if (report.firstNamedRow > 0) yield OMISSION_NOTE;

  for (const { scope, operations, rows } of sheetsOf(report)) {
    yield* [
      '',
      `## ${'name' in scope ? `${scope.kind} ${markdownCode(scope.name, { inTable: false })}` : scopeText(scope)}`,
      '',
    ];
    const shown = [...operations.keys()].filter((at) =>
      rows.some(({ cells }) => cells[at]!.argocd !== 'none'),
    );
    if (shown.length === 0) {
      yield 'No access.';
      continue;
    }
    yield* markdownTable(
      ['who', ...shown.map((at) => markdownText(operationText(operations[at]!)))],
      rows.map(({ identity, cells }) => [
        kindLabel(identity) ? `${identity.kind} ${markdownCode(identity.name)}` : identity.kind,
        ...shown.map((at) => {
          const text = cellText(cells[at]!, semantics);
          return cells[at]!.argocdOnly ? `**${text}**` : text === 'none' ? '' : text;
        }),
      ]),
    );
  }
  const unlisted = unlistedIn(report).map(({ name }) => markdownCode(name, { inTable: false }));
  if (unlisted.length > 0)
    yield* ['', `Left out of every table: ${firstFew(unlisted, MOST_UNLISTED_NAMED)}.`];
}
