// The first load in a process, as at start-up, and the memory in use once the policy has served everyone.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { compile, loadPolicy } from 'rbacd';
import { readSources } from './sources.js';

const { policy, requestsFile } = JSON.parse(process.argv[2]);

const start = performance.now();
const loaded = loadPolicy(readSources(policy));
const read = performance.now();
const engine = compile(loaded);
const compiled = performance.now();

for await (const line of createInterface(createReadStream(requestsFile))) {
  for (const request of JSON.parse(line)) engine.decide(request);
}

console.log(
  JSON.stringify({
    millis: compiled - start,
    compileMillis: compiled - read,
    residentMegabytes: process.memoryUsage.rss() / 1e6,
  }),
);
