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

/** Sends JSON that is already text, for routes where serialising would cost more than deciding. */
export function sendJsonText(reply: FastifyReply, json: string | Readable): void {
  void reply.header('content-type', 'application/json; charset=utf-8').send(json);
}
