import type { FastifyReply, onSendHookHandler } from 'fastify';
import type { ProblemDocument } from '../schemas/problem.ts';

/**
 * A hook for routes that speak another party's protocol. Their errors, those of the caller check and the
 * body parser too, arise as problem documents like any other, and leave in the form that `reword` gives.
 */
export function rewordProblems(
  reword: (problem: ProblemDocument, reply: FastifyReply) => string,
): onSendHookHandler {
  return (_request, reply, payload, done) =>
    done(
      null,
      reply.statusCode < 400 ? payload : reword(JSON.parse(payload as string) as ProblemDocument, reply),
    );
}
