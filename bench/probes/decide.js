// The time of one decision. Each line of a requests file is a JSON array, parsed just before it is decided,
// so the engine meets new string objects every time, as it does behind a server.
import { readFileSync } from 'node:fs';
import { compile, loadPolicy } from 'rbacd';
import { readSources } from './sources.js';

const { policy, options, workloads } = JSON.parse(process.argv[2]);
const engine = compile(loadPolicy(readSources(policy)), options);

function decideEach(requests, answers) {
  for (const request of requests) answers.push(engine.decide(request).allowed);
}

function decideShared(batches, answers) {
  for (const { subject, groups, requests } of batches) {
    const caller = engine.caller({ subject, groups });
    for (const { resource, action, object } of requests) {
      answers.push(caller.decide(resource, action, object).allowed);
    }
  }
}

function measure(file) {
  const answers = [];
  let millis = 0;
  for (const line of readFileSync(file, 'utf8').split('\n')) {
    const items = JSON.parse(line);
    const decide = 'requests' in items[0] ? decideShared : decideEach;
    const start = performance.now();
    decide(items, answers);
    millis += performance.now() - start;
  }
  return { nanos: (millis * 1e6) / answers.length, answers: answers.slice(0, 1000) };
}

console.log(JSON.stringify(workloads.map(measure)));
