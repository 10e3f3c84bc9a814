import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Steps } from '../policy/steps.ts';

const SLICE_MS = 5;

/** Runs long work a few milliseconds at a time, letting waiting requests in between. */
export async function inSlices<Result>(steps: Steps<Result>): Promise<Result> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() >= sliceEnd) {
      await nextTurn();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
}
