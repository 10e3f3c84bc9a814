import { bodyOf, withinLimits, writeCheck, type WrittenCheck } from './batches.ts';
import { badAnswer, RbacdError } from './error.ts';
import { isObject, type JsonObject, type Transport } from './transport.ts';
import type { AccessRequest, Answer } from './types.ts';

interface Waiting extends WrittenCheck {
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Later than a microtask, which would miss the checks that are made after an `await` in the same tick. */
function afterThisTick(task: () => void): void {
  if (typeof setImmediate === 'function') setImmediate(task);
  else setTimeout(task);
}

/** Gathers the checks of one tick and sends them together. */
export class Merger {
  readonly #transport: Transport;
  #waiting: Waiting[] = [];

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  check(request: AccessRequest): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const { principal, check } = writeCheck(request);
      if (this.#waiting.push({ principal, check, resolve, reject }) === 1) afterThisTick(() => this.#flush());
    });
  }

  #flush(): void {
    const deadline = this.#transport.deadline();
    for (const batch of withinLimits(this.#waiting)) void this.#send(batch, deadline);
    this.#waiting = [];
  }

  async #send(batch: readonly Waiting[], deadline: number): Promise<void> {
    try {
      const body = await this.#transport.post('/v1/enforce/batch', bodyOf(batch), deadline);
      answersOf(body, batch.length).forEach((answer, index) => batch[index]!.resolve(answer));
    } catch (error) {
      const blameless = rejectCulprits(batch, error);
      // The service names one fault a call, so with many bad callers halving keeps the rounds few.
      const half = Math.ceil(blameless.length / 2);
      for (const part of [blameless.slice(0, half), blameless.slice(half)]) {
        if (part.length > 0) void this.#send(part, deadline);
      }
    }
  }
}

function answersOf({ results, revision }: JsonObject, count: number): Answer[] {
  if (!Array.isArray(results) || results.length !== count) throw badAnswer(`does not have ${count} results`);
  return results.map((result: unknown) => {
    if (!isObject(result) || typeof result.allowed !== 'boolean' || typeof result.reason !== 'string') {
      throw badAnswer('has a result that is not a decision');
    }
    return { ...result, revision } as Answer;
  });
}

const ITEM = /^requests\[(\d+)\]\.?/;

/** Rejects the checks that an error is about, and returns those worth sending again. Nothing was decided. */
function rejectCulprits(batch: readonly Waiting[], error: unknown): readonly Waiting[] {
  // A proxy in between may have a lower limit than the service.
  if (error instanceof RbacdError && error.status === 413 && batch.length > 1) return batch;
  const blamed = error instanceof RbacdError && error.status === 400 ? blameFor(batch, error) : undefined;
  const blameless: Waiting[] = [];
  for (const waiting of batch) {
    if (blamed === undefined || blamed.isCulprit(waiting)) waiting.reject(blamed?.error ?? error);
    else blameless.push(waiting);
  }
  return blameless;
}

function blameFor(
  batch: readonly Waiting[],
  { code, message, status, field = '' }: RbacdError,
): { error: RbacdError; isCulprit: (waiting: Waiting) => boolean } | undefined {
  const item = batch[Number(ITEM.exec(field)?.[1])];
  if (item === undefined) return undefined;
  // The caller knows nothing of the batch, so the error speaks of its request alone.
  const ownField = field.replace(ITEM, '') || undefined;
  const error = new RbacdError(
    code,
    message.replace(field, () => ownField ?? 'The request'),
    { status, field: ownField },
  );
  const isInCheck = ownField === 'resource' || ownField === 'action' || ownField === 'object';
  return {
    error,
    isCulprit: (waiting) => (isInCheck ? waiting === item : waiting.principal === item.principal),
  };
}
