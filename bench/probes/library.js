// Every function that the package exports, in a fresh process.
import { readFileSync } from 'node:fs';
import * as rbacd from 'rbacd';
import { readSources } from './sources.js';
import { microsEach, timeOnce } from './timing.js';

const { policy, questions } = JSON.parse(process.argv[2]);
const { requests, applications } = JSON.parse(readFileSync(questions, 'utf8'));
const sources = readSources(policy);
const [loadMillis, loaded] = timeOnce(() => rbacd.loadPolicy(sources));
const [compileMillis, engine] = timeOnce(() => rbacd.compile(loaded));
const caller = engine.caller(requests[0]);
const problem = { code: 'bad-line', file: 'policy.csv', line: 1, message: 'A field is missing.' };

const CALLS = {
  'engine.decide': (request) => engine.decide(request),
  'engine.caller': (request) => engine.caller(request),
  'caller.decide': ({ resource, action, object }) => caller.decide(resource, action, object),
  explain: (request) => rbacd.explain(engine, engine.caller(request), request),
  'allowedOperations, 100 applications': (request) => rbacd.allowedOperations(engine, request, applications),
  applicationObject: () => rbacd.applicationObject(applications[0], 'argocd'),
  formatProblem: () => rbacd.formatProblem(problem),
};

// Every call rests on this one, and V8 takes longer over it than one measurement allows.
for (let pass = 0; pass < 2; pass++) microsEach(requests, CALLS['engine.decide']);

const figures = [
  ['loadPolicy', loadMillis, 'ms'],
  ['compile', compileMillis, 'ms'],
  ...Object.entries(CALLS).map(([name, call]) => [name, microsEach(requests, call), 'µs']),
];
const missing = Object.keys(rbacd).filter(
  (name) => /^[a-z]/.test(name) && !figures.some(([figure]) => figure.split(',')[0] === name),
);
if (missing.length > 0) throw new Error(`Add a call of ${missing.join(' and ')} to CALLS.`);
console.log(JSON.stringify(figures));
