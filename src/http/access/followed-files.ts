import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../policy/problem.ts';

const POLL_MS = 250;

export interface Follower {
  /** Takes the files' texts into use, or throws. */
  use(texts: string[]): void;
  onChange(): void;
  onFault(reason: string): void;
}

export interface Following {
  stop(): void;
}

/**
 * Keeps a few small credential files in use as they change. Rejects if they are unusable at first.
 * A change counts once two reads in a row agree, so a half-written file or pair is passed over.
 */
export async function followFiles(files: readonly string[], follower: Follower): Promise<Following> {
  const read = (): Promise<string[]> => Promise.all(files.map(readCredential));
  const first = await read();
  follower.use(first);

  let stopped = false;
  async function follow(): Promise<void> {
    let inUse = JSON.stringify(first);
    let previous = inUse;
    while (!stopped) {
      await sleep(POLL_MS, undefined, { ref: false });
      const reading = await read().catch((error: Error) => error.message);
      const current = JSON.stringify(reading);
      if (current === previous && current !== inUse) {
        inUse = current;
        apply(reading, follower);
      }
      previous = current;
    }
  }
  void follow();
  return { stop: () => (stopped = true) };
}

function apply(textsOrFault: string[] | string, follower: Follower): void {
  if (typeof textsOrFault === 'string') return follower.onFault(textsOrFault);
  try {
    follower.use(textsOrFault);
  } catch (error) {
    return follower.onFault((error as Error).message);
  }
  follower.onChange();
}

function readCredential(file: string): Promise<string> {
  return readFile(file, 'utf8').catch(({ code }: NodeJS.ErrnoException) => {
    const fix = 'Check its path and permissions.';
    throw new InputError([
      { code: 'unreadable-file', message: `The file cannot be read (${code}).`, fix, file },
    ]);
  });
}
