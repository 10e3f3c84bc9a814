// Asks one small question after another until its input ends, then prints the longest wait.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { setTimeout } from 'node:timers/promises';

const { url, pid } = JSON.parse(process.argv[2]);
const body = JSON.stringify({ subject: 'bystander', resource: 'logs', action: 'get', object: 'a/b' });
const options = {
  method: 'POST',
  agent: new Agent({ keepAlive: true }),
  headers: { 'content-type': 'application/json' },
};

/** The time that the serving thread has spent on a processor, which other work on the machine disturbs less. */
const servingMs = () => parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1e6;

function ask() {
  return new Promise((resolve, reject) => {
    request(`${url}/v1/enforce`, options, (response) =>
      response.resume().on('end', () => resolve(response.statusCode)),
    )
      .on('error', reject)
      .end(body);
  });
}

await ask();
process.stdin.resume();
console.log('ready');
const longest = { waitMs: 0, servingMs: 0, refused: 0 };
while (!process.stdin.readableEnded) {
  const [start, servingAtStart] = [performance.now(), servingMs()];
  if ((await ask()) !== 200) longest.refused++;
  longest.waitMs = Math.max(longest.waitMs, performance.now() - start);
  longest.servingMs = Math.max(longest.servingMs, servingMs() - servingAtStart);
  await setTimeout(1);
}
console.log(JSON.stringify(longest));
