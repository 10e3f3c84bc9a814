import type { Registry } from 'prom-client';
import { FastHistogram, type HistogramSeries } from './fast-histogram.ts';
import { decadeBuckets } from './instruments.ts';

export class RequestMetrics {
  readonly #duration: FastHistogram;
  readonly #byRoute = new Map<string, (status: number) => HistogramSeries>();

  constructor(registry: Registry) {
    this.#duration = new FastHistogram(
      registry,
      'rbacd_http_request_duration_seconds',
      'Time from the headers of a request to the start of its response.',
      decadeBuckets(-5, 1),
    );
  }

  /** A route's durations by status, shared by its methods. `route` is a pattern, never a caller's path. */
  durationsOf(route: string): (status: number) => HistogramSeries {
    const durations = this.#byRoute.get(route) ?? this.#duration.seriesBy<number>('status', { route });
    this.#byRoute.set(route, durations);
    return durations;
  }
}
