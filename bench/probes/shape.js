// Loading one policy and deciding on it, in a fresh process. A wrong answer stops it.
import { readFileSync } from 'node:fs';
import { compile, explain, loadPolicy } from 'rbacd';
import { readSources } from './sources.js';
import { microsEach, timeOnce } from './timing.js';

const { policy, questions } = JSON.parse(process.argv[2]);
const [millis, engine] = timeOnce(() => compile(loadPolicy(readSources(policy))));
const megabytes = process.memoryUsage.rss() / 1e6;
const requests = JSON.parse(readFileSync(questions, 'utf8'));
const micros = microsEach(requests, (request) => {
  if (engine.decide(request).allowed !== request.expected) {
    throw new Error(`The wrong answer to ${JSON.stringify(request)}`);
  }
});
const refused = requests.find(({ expected }) => !expected);
const [explainMillis] = timeOnce(() => explain(engine, engine.caller(refused), refused));
console.log(
  JSON.stringify([
    ['decision', micros, 'µs'],
    ['first explained refusal', explainMillis, 'ms'],
    ['load', millis, 'ms'],
    ['resident', megabytes, 'MB'],
  ]),
);
