import { Counter, Gauge, type Registry } from 'prom-client';
import type { Room } from './room.ts';

/** A counter by reason, whose series all exist from the start. Counting is one addition. */
export function countByReason<Reason extends string>(
  registry: Registry,
  name: string,
  help: string,
  counts: Record<Reason, number>,
): Record<Reason, number> {
  new Counter({
    name,
    help,
    labelNames: ['reason'],
    registers: [registry],
    collect() {
      this.reset();
      for (const [reason, count] of Object.entries<number>(counts)) this.inc({ reason }, count);
    },
  });
  return counts;
}

export function addRoomGauge(registry: Registry, rooms: Record<string, Room>): void {
  new Gauge({
    name: 'rbacd_in_flight_bytes',
    help: 'Bytes set aside for large bodies and large answers.',
    labelNames: ['kind'],
    registers: [registry],
    collect() {
      for (const [kind, room] of Object.entries(rooms)) this.set({ kind }, room.usedBytes);
    },
  });
}
