// The first lint in a process, as in a CI job.
import { compile, loadPolicy } from 'rbacd';
import { lint } from '../../dist/analysis/lint/lint.js';
import { readSources } from './sources.js';

const engine = compile(loadPolicy(readSources(JSON.parse(process.argv[2]).policy)));
const start = performance.now();
const findings = lint(engine);
const millis = performance.now() - start;
const incomplete = Number(findings.some(({ code }) => code === 'analysis-incomplete'));
console.log(JSON.stringify({ millis, findings: findings.length, incomplete }));
