import { Counter, Gauge, type Registry } from 'prom-client';

/** Bucket bounds of 1, 2.5 and 5 times each power of ten, from 10^lowest up to 10^highest. */
export function decadeBuckets(lowest: number, highest: number): number[] {
  const bounds: number[] = [];
  for (let exponent = lowest; exponent < highest; exponent++) {
    // Read from text, because 2.5 * 10 ** -6 would be printed with a rounding error.
    bounds.push(...[1, 2.5, 5].map((step) => Number(`${step}e${exponent}`)));
  }
  return [...bounds, Number(`1e${highest}`)];
}

/** A gauge that is read at each scrape, so that it costs nothing in between. */
export function addPolledGauge(registry: Registry, name: string, help: string, read: () => number): void {
  new Gauge({
    name,
    help,
    registers: [registry],
    collect() {
      this.set(read());
    },
  });
}

/** A counter whose running total is kept elsewhere and read at each scrape. */
export function addPolledCounter(registry: Registry, name: string, help: string, read: () => number): void {
  new Counter({
    name,
    help,
    registers: [registry],
    collect() {
      this.reset();
      this.inc(read());
    },
  });
}

/** The same for totals by one label, whose series all exist from the start. Gives `totals` back. */
export function addPolledCounters<Value extends string>(
  registry: Registry,
  name: string,
  help: string,
  label: string,
  totals: Record<Value, number>,
): Record<Value, number> {
  new Counter({
    name,
    help,
    labelNames: [label],
    registers: [registry],
    collect() {
      this.reset();
      for (const [value, total] of Object.entries<number>(totals)) this.inc({ [label]: value }, total);
    },
  });
  return totals;
}
