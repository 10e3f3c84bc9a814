import colors from 'picocolors';
import { HEADLINE_SIZE } from './suite.ts';

export type Target = ({ atLeast: number } | { under: number }) & {
  /** The size at which it is judged. */
  size?: number;
};

export interface Figure {
  readonly suite: string;
  readonly size: number;
  readonly name: string;
  readonly value: number;
  readonly unit: string;
  readonly target?: { readonly text: string; readonly met: boolean };
}

const numbers = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** Collects one suite's figures at one size. */
export class Report {
  readonly #figures: Figure[];
  readonly #suite: string;
  readonly #size: number;

  constructor(figures: Figure[], suite: string, size: number) {
    this.#figures = figures;
    this.#suite = suite;
    this.#size = size;
  }

  add(name: string, value: number, unit: string, target?: Target): void {
    if (!Number.isFinite(value)) throw new Error(`"${name}" was not measured: got ${value}`);
    const judged = target && (target.size ?? HEADLINE_SIZE) === this.#size;
    this.#figures.push({
      suite: this.#suite,
      size: this.#size,
      name,
      value,
      unit,
      ...(judged && { target: judge(value, target) }),
    });
  }

  /** This suite's figure at a smaller size, if that size was run: for targets on growth. */
  valueAt(size: number, name: string): number | undefined {
    return this.#figures.find(
      (figure) => figure.suite === this.#suite && figure.size === size && figure.name === name,
    )?.value;
  }
}

function judge(value: number, target: Target): { text: string; met: boolean } {
  return 'atLeast' in target
    ? { text: `at least ${numbers.format(target.atLeast)}`, met: value >= target.atLeast }
    : { text: `under ${numbers.format(target.under)}`, met: value < target.under };
}

function verdict({ size, target }: Figure): string {
  if (!target) return '';
  const outcome = target.met ? colors.green('met') : colors.red('MISSED');
  return `${target.text} at ${numbers.format(size)}: ${outcome}`;
}

/** A row for each figure and a column for each size. */
export function formatTable(title: string, figures: readonly Figure[]): string {
  const sizes = [...new Set(figures.map(({ size }) => size))];
  const rows = [...new Set(figures.map(({ name }) => name))].map((name) => {
    const row = figures.filter((figure) => figure.name === name);
    const values = sizes.map((size) => row.find((figure) => figure.size === size)?.value);
    return [
      name,
      ...values.map((value) => (value === undefined ? '' : numbers.format(value))),
      row[0]!.unit,
      row.map(verdict).join(''),
    ];
  });
  const table = [[title, ...sizes.map((size) => numbers.format(size)), 'rules', 'target'], ...rows];
  const align = (cell: string, column: number): string => {
    const width = Math.max(...table.map((row) => row[column]!.length));
    return column >= 1 && column <= sizes.length ? cell.padStart(width) : cell.padEnd(width);
  };
  const [heading, ...lines] = table.map((row) => row.map(align).join('  ').trimEnd());
  return [colors.bold(heading), ...lines].join('\n');
}
