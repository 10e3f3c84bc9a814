import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { negotiate } from '@fastify/accept-negotiator';
import type { FastifyReply } from 'fastify';
import { asJson } from './reply.ts';

const SMALLEST_WORTH_COMPRESSING = 4096;

/** As `asJson`, and compressed off the serving thread when the answer is large and the caller accepts that. */
export async function asCompressedJson<Answer>(reply: FastifyReply, json: string | Buffer): Promise<Answer> {
  void reply.header('vary', 'accept-encoding');
  const accepted = reply.request.headers['accept-encoding'] ?? '';
  if (json.length < SMALLEST_WORTH_COMPRESSING || negotiate(accepted, ['gzip']) === null)
    return asJson(reply, json);
  const compressed = await promisify(gzip)(json);
  return asJson(reply.header('content-encoding', 'gzip'), compressed);
}
