import { Gauge, type Registry } from 'prom-client';
import type { Room } from './room.ts';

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
