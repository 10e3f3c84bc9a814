import type { Socket } from 'node:net';
import type { FastifyRequest } from 'fastify';
import type { Steps } from '../policy/steps.ts';
import { inSlices } from '../runtime/slices.ts';
import { HttpProblem } from './problem.ts';

/** Few enough that a step stays short when each decision tries thousands of patterns. */
export const DECISIONS_PER_STEP = 32;

/** Runs a request's work in slices, and abandons it if the caller hangs up. */
export function whileConnected<Result>(request: FastifyRequest, steps: Steps<Result>): Promise<Result> {
  return inSlices(watched(request.raw.socket, steps));
}

// Not a closure: V8 gives each new generator function a long-lived hidden class, which would keep the
// request's body alive until a full collection.
function* watched<Result>(socket: Socket, steps: Steps<Result>): Steps<Result> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    yield;
    if (socket.destroyed) throw new HttpProblem(499, 'caller-gone', 'The caller closed the connection.');
  }
}
