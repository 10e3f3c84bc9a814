export interface Position {
  readonly row: number;
  readonly column: number;
}

/** Where a key takes the cursor, as in any grid. `last` is the bottom right cell. */
export function moved(
  from: Position,
  { key, ctrlKey }: KeyboardEvent,
  last: Position,
  rowsAPage: number,
): Position | undefined {
  const { row, column } = from;
  const targets: Record<string, [number, number] | undefined> = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - rowsAPage, column],
    PageDown: [row + rowsAPage, column],
    Home: [ctrlKey ? 0 : row, 0],
    End: [ctrlKey ? last.row : row, last.column],
  };
  const target = targets[key];
  return target && within({ row: target[0], column: target[1] }, last);
}

export const within = ({ row, column }: Position, last: Position): Position => ({
  row: Math.max(0, Math.min(row, last.row)),
  column: Math.max(0, Math.min(column, last.column)),
});
