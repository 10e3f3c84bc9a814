import type { Logger } from 'pino';
import { discoverKeys } from './discovery.ts';
import { IssuerKeys } from './key-set.ts';

export interface KeyTiming {
  /** How often the keys are fetched, which is how long a removed key can go unnoticed. */
  readonly refreshSeconds: number;
  /** How long the last keys stay in use while the issuer cannot be reached. */
  readonly maxAgeSeconds: number;
}

/** The least time between two fetches that tokens ask for, and the time until a failed one is repeated. */
const COOLDOWN_SECONDS = 5;

/** Keys that are fetched from the issuer: at intervals, and when a token names one that is not known. */
export class DiscoveredKeys extends IssuerKeys {
  readonly #issuer: string;
  readonly #timing: KeyTiming;
  readonly #log: Logger;
  #fetching: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #fetchedAt = -Infinity;
  #askedAt = -Infinity;
  #lastFailure = '';
  #stopped = false;

  /** Starts the first fetch. Nothing waits for it but the first tokens. */
  constructor(issuer: string, timing: KeyTiming, log: Logger) {
    super();
    this.#issuer = issuer;
    this.#timing = timing;
    this.#log = log;
    this.#startFetch();
  }

  override async refetch(): Promise<void> {
    if (this.#fetching === undefined && secondsSince(this.#askedAt) >= COOLDOWN_SECONDS) {
      this.#askedAt = performance.now();
      this.#startFetch();
    }
    await this.#fetching;
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #startFetch(): void {
    clearTimeout(this.#timer);
    this.#fetching = this.#fetch().finally(() => {
      this.#fetching = undefined;
      if (this.#stopped) return;
      const { refreshSeconds } = this.#timing;
      const seconds = this.inDoubt ? Math.min(refreshSeconds, COOLDOWN_SECONDS) : refreshSeconds;
      this.#timer = setTimeout(() => this.#startFetch(), seconds * 1000).unref();
    });
  }

  async #fetch(): Promise<void> {
    const issuer = this.#issuer;
    try {
      if (this.replace(await discoverKeys(issuer)) || this.#lastFailure !== '') {
        this.#log.info({ issuer, keys: this.set?.size ?? 0 }, 'issuer keys loaded');
      }
      this.#fetchedAt = performance.now();
      this.#lastFailure = '';
    } catch (error) {
      this.inDoubt = true;
      if (secondsSince(this.#fetchedAt) > this.#timing.maxAgeSeconds) this.clear();
      const reason = (error as Error).message;
      const outcome = this.set ? 'the last ones stay in use' : 'its tokens are refused';
      if (outcome + reason !== this.#lastFailure) {
        this.#log.error({ issuer, reason }, `issuer keys cannot be fetched; ${outcome}`);
      }
      this.#lastFailure = outcome + reason;
    }
  }
}

function secondsSince(moment: number): number {
  return (performance.now() - moment) / 1000;
}
