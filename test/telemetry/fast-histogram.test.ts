import fc from 'fast-check';
import { Histogram, Registry } from 'prom-client';
import { expect, it } from 'vitest';
import { FastHistogram } from '../../src/telemetry/fast-histogram.ts';

it("exports exactly what prom-client's own histogram would", async () => {
  const buckets = [0.0000025, 1, 5];
  const value = fc.oneof(fc.constantFrom(...buckets), fc.double({ min: 0, max: 10, noNaN: true }));
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.constantFrom('/a', '/b'), value)), async (observations) => {
      const [ours, theirs] = [new Registry(), new Registry()];
      const seriesOf = new FastHistogram(ours, 'h', 'Help.', buckets).seriesBy('route');
      const model = new Histogram({
        name: 'h',
        help: 'Help.',
        labelNames: ['route'],
        buckets,
        registers: [theirs],
      });
      for (const [route, seconds] of observations) {
        seriesOf(route).observe(seconds);
        model.observe({ route }, seconds);
      }
      expect(await ours.metrics()).toBe(await theirs.metrics());
    }),
    { seed: 1 },
  );
});
