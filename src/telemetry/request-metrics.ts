import { Histogram, type Registry } from 'prom-client';
import { decadeBuckets } from './instruments.ts';

export type RequestObserver = (status: number, seconds: number) => void;

export class RequestMetrics {
  readonly #duration: Histogram<'route' | 'status'>;

  constructor(registry: Registry) {
    this.#duration = new Histogram({
      name: 'rbacd_http_request_duration_seconds',
      help: 'Time from the headers of a request to the start of its response.',
      labelNames: ['route', 'status'],
      buckets: decadeBuckets(-5, 1),
      registers: [registry],
    });
  }

  /** `route` is a route's pattern, never a caller's path. */
  observerFor(route: string): RequestObserver {
    return (status, seconds) => this.#duration.observe({ route, status }, seconds);
  }
}
