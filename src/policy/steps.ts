/** Long work that yields every millisecond or less, so that a server can answer requests in between. */
export type Steps<Result> = Generator<void, Result, void>;

/** Runs the work to its end without pausing. */
export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

const ITEMS_PER_STEP = 256;

/** Visits each item, for work that takes a few microseconds an item. */
export function* forEachInSteps<Item>(items: Iterable<Item>, visit: (item: Item) => void): Steps<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited % ITEMS_PER_STEP === 0) yield;
  }
}
