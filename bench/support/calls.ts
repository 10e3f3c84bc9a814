import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { HttpRequest } from './load.ts';
import type { Server } from './processes.ts';

export interface TimedCall {
  readonly millis: number;
  readonly answer: Buffer;
}

/** Times one call, from its first byte sent to the last received. `fetch` would add more than most calls take. */
export function timeCall(server: Server, call: HttpRequest, signal?: AbortSignal): Promise<TimedCall> {
  const json = call.body === undefined ? undefined : Buffer.from(JSON.stringify(call.body));
  const headers = { ...(json && { 'content-type': 'application/json' }), ...call.headers };
  const start = performance.now();
  return new Promise((resolve, reject) => {
    request(server.url + call.path, { method: json ? 'POST' : 'GET', headers, signal }, (response) => {
      buffer(response).then((answer) => {
        if (response.statusCode === 200) resolve({ millis: performance.now() - start, answer });
        else reject(new Error(`${call.path} answered ${response.statusCode}: ${answer.toString()}`));
      }, reject);
    })
      .on('error', reject)
      .end(json);
  });
}
