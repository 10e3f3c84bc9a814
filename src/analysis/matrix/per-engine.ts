import type { Engine } from '../../engine/engine.ts';

/** Works something out on first use, and keeps it for as long as its revision lives. */
export function perEngine<Value>(make: (engine: Engine) => Value): (engine: Engine) => Value {
  const values = new WeakMap<Engine, Value>();
  return (engine) => {
    if (!values.has(engine)) values.set(engine, make(engine));
    return values.get(engine)!;
  };
}
