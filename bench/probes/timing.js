// In processor time, which other work on the machine disturbs less than the clock.
const SPELL_MS = 10;
const WARM_UP_SPELLS = 15;

function now() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The milliseconds that a call took, and what it gave. */
export function timeOnce(call) {
  const start = now();
  const result = call();
  return [now() - start, result];
}

/** Microseconds for a call on one item after another: the median of five short spells, once V8 has warmed up. */
export function microsEach(items, call) {
  const spells = [];
  // The time is read less often as calls prove quick.
  for (let next = 0, stride = 1; spells.length < WARM_UP_SPELLS + 5;) {
    const [first, start] = [next, now()];
    do for (const end = next + stride; next < end; next++) call(items[next % items.length]);
    while (now() - start < SPELL_MS);
    spells.push((1000 * (now() - start)) / (next - first));
    stride = Math.ceil((next - first) / 20);
  }
  return spells.slice(WARM_UP_SPELLS).sort((a, b) => a - b)[2];
}
