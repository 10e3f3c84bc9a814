import type { Report } from './report.ts';

/** The size at which targets are judged, unless a target names another. */
export const HEADLINE_SIZE = 10_000;

/** What a suite is given for one size of installation. */
export interface Run {
  /** The number of rules. */
  readonly size: number;
  /** Asks for a rough answer in seconds. */
  readonly quick: boolean;
  /** How many times to take each measurement, for a median. */
  readonly rounds: number;
  /** An empty folder, removed afterwards. */
  readonly folder: string;
  readonly report: Report;
}

/** Each file in bench/suites/ exports one of these as its default, and is chosen by its file name. */
export interface Suite {
  readonly summary: string;
  /** The outside programs it runs, by their names in `.ci/install`. */
  readonly programs?: readonly string[];
  /** The sizes it runs at when `--sizes` is not given; all of `SIZES` by default. */
  readonly sizes?: readonly number[];
  /** Called once for each size, smallest first. Processes from `startServer` are stopped afterwards. */
  run(run: Run): Promise<void>;
}
