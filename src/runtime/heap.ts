import { setFlagsFromString } from 'node:v8';

/**
 * On a machine with memory to spare, V8 lets its heap grow to four times the live data before it collects,
 * so that replaced snapshots pile up. This makes it collect them, incrementally, much sooner.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=15');
}
