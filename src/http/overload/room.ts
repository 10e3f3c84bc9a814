import type { Capacity } from './capacity.ts';

/** One call's share of a room. */
export interface Hold {
  bytes: number;
  /** Since when the call has waited on its caller, to send or to read. Unset while the service works on it. */
  waitingSince: number | undefined;
  /** Ends the call, because it is slow and its room is needed. Returns whether it did. */
  readonly evict: () => boolean;
}

interface Waiter {
  readonly deadline: number;
  readonly settle: (entered: boolean) => void;
}

const RETRY_MS = 100;
/** Calls over a 32nd of a room leave its last quarter to smaller ones. */
const LARGE_SHARE = 1 / 32;
const SHARE_FOR_LARGE = 3 / 4;

/** A bound on the bytes that calls hold together. */
export class Room {
  readonly #size: number;
  readonly #capacity: Capacity;
  readonly #holds = new Set<Hold>();
  readonly #waiters = new Map<Hold, Waiter>();
  #used = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(size: number, capacity: Capacity) {
    this.#size = size;
    this.#capacity = capacity;
  }

  get usedBytes(): number {
    return this.#used;
  }

  /** Takes room now, if need be from slow callers. A call larger than the room may have it alone. */
  tryEnter(hold: Hold): boolean {
    for (const other of this.#holds) {
      if (this.#fits(hold)) break;
      if (performance.now() - (other.waitingSince ?? Infinity) < this.#capacity.slowCallerMs) continue;
      if (other.evict()) this.#remove(other);
    }
    if (!this.#fits(hold)) return false;
    this.#holds.add(hold);
    this.#used += hold.bytes;
    return true;
  }

  /** Resolves to whether room was found in time. A call that leaves first finds none. */
  enter(hold: Hold): Promise<boolean> {
    if (this.tryEnter(hold)) return Promise.resolve(true);
    if (this.#waiters.size >= this.#capacity.roomWaiters) return Promise.resolve(false);
    // Holders become slow, and waiters late, with no event to say so.
    this.#retry ??= setInterval(() => this.#admitWaiters(), RETRY_MS).unref();
    const deadline = performance.now() + this.#capacity.roomWaitMs;
    return new Promise((settle) => this.#waiters.set(hold, { deadline, settle }));
  }

  shrink(hold: Hold, bytes: number): void {
    if (this.#holds.has(hold)) this.#used -= hold.bytes - bytes;
    hold.bytes = bytes;
    this.#admitWaiters();
  }

  leave(hold: Hold): void {
    this.#waiters.get(hold)?.settle(false);
    this.#waiters.delete(hold);
    this.#remove(hold);
    this.#admitWaiters();
  }

  #fits({ bytes }: Hold): boolean {
    const share = bytes > this.#size * LARGE_SHARE ? SHARE_FOR_LARGE : 1;
    return this.#used === 0 || this.#used + bytes <= this.#size * share;
  }

  #remove(hold: Hold): void {
    if (this.#holds.delete(hold)) this.#used -= hold.bytes;
  }

  #admitWaiters(): void {
    for (const [hold, { deadline, settle }] of this.#waiters) {
      const entered = this.tryEnter(hold);
      if (!entered && performance.now() < deadline) continue;
      this.#waiters.delete(hold);
      settle(entered);
    }
    if (this.#waiters.size > 0) return;
    clearInterval(this.#retry);
    this.#retry = undefined;
  }
}
