import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

const POLL_MS = 250;

export interface Follower<Content> {
  read(): Promise<Content>;
  /** Takes the content into use, or throws. */
  use(content: Content): void;
  onChange(): void;
  onFault(reason: string): void;
}

type Reading<Content> = { content: Content } | { fault: string };

/**
 * Keeps something small in use as it changes. Rejects if it is unusable at first.
 * A change counts once two reads in a row agree, so a half-written file is passed over.
 */
export async function follow<Content>(follower: Follower<Content>): Promise<void> {
  const content = await follower.read();
  follower.use(content);
  void poll(follower, { content });
}

async function poll<Content>(follower: Follower<Content>, inUse: Reading<Content>): Promise<void> {
  for (let previous = inUse; ;) {
    await sleep(POLL_MS, undefined, { ref: false });
    const reading: Reading<Content> = await follower.read().then(
      (content) => ({ content }),
      (error: Error) => ({ fault: error.message }),
    );
    if (isDeepStrictEqual(reading, previous) && !isDeepStrictEqual(reading, inUse)) {
      inUse = reading;
      takeUp(follower, reading);
    }
    previous = reading;
  }
}

function takeUp<Content>(follower: Follower<Content>, reading: Reading<Content>): void {
  if ('fault' in reading) return follower.onFault(reading.fault);
  try {
    follower.use(reading.content);
  } catch (error) {
    return follower.onFault((error as Error).message);
  }
  follower.onChange();
}
