let waiting: (() => void)[] = [];

/** Runs `task`, which must not throw, once this turn of the event loop has read all its sockets. */
export function atEndOfTurn(task: () => void): void {
  if (waiting.push(task) === 1) setImmediate(runWaiting);
}

function runWaiting(): void {
  const tasks = waiting;
  waiting = [];
  for (const task of tasks) task();
}
