import type { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';

export const JSON_TYPE = 'application/json; charset=utf-8';

/** Lets a route return JSON that is already text, where serialising would cost more than deciding. */
export function asJson<Answer>(reply: FastifyReply, json: string | Buffer | Readable): Answer {
  void reply.header('content-type', JSON_TYPE);
  return json as Answer;
}
