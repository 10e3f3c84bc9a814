import type { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { HttpProblem } from './problem.ts';
import type { App } from './service.ts';

const BYTE_ORDER_MARK = 0xfeff;

/** JSON is the only body type, so a web page cannot post here without a CORS preflight, which fails. */
export function acceptOnlyJson(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>('application/json', { parseAs: 'string' }, (_request, text, done) => {
    let body: unknown;
    try {
      // Fastify's parser also scans for `__proto__`, which matters only to code that merges bodies.
      body = JSON.parse(text.charCodeAt(0) === BYTE_ORDER_MARK ? text.slice(1) : text);
    } catch (error) {
      done(new HttpProblem(400, 'invalid-json', `The body is not JSON: ${(error as Error).message}.`));
      return;
    }
    done(null, body);
  });
}

/** Lets a route return JSON that is already text, where serialising would cost more than deciding. */
export function asJson<Answer>(reply: FastifyReply, json: string | Readable): Answer {
  void reply.header('content-type', 'application/json; charset=utf-8');
  return json as Answer;
}
