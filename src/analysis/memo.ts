import type { Engine } from '../engine/engine.ts';

type Store<Key, Value> = Pick<Map<Key, Value>, 'has' | 'get'> & { set(key: Key, value: Value): unknown };

/** The map's value for a key, made the first time that it is asked for. */
export function remembered<Key, Value>(known: Store<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}

/** Works something out on first use, and keeps it for as long as its revision lives. */
export function perEngine<Value>(make: (engine: Engine) => Value): (engine: Engine) => Value {
  const values = new WeakMap<Engine, Value>();
  return (engine) => remembered(values, engine, () => make(engine));
}

export function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => (made ??= { value: make() }).value;
}
