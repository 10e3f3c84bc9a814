import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readExpectations } from '../../src/analysis/expectations/read.ts';
import { runExpectations } from '../../src/analysis/expectations/run.ts';
import { compile } from '../../src/index.ts';
import { load } from '../policy/samples.ts';
import { EXAMPLE_POLICY, exampleDocuments } from './support/examples.ts';
import { mutatedYaml } from './support/mutations.ts';
import { readOrRefuse, runs, withoutHanging } from './support/runs.ts';

test('a damaged expectations file is refused, or runs to its end', () => {
  const engine = compile(load(EXAMPLE_POLICY, { builtins: true }));
  const [{ expectations, invariants }] = exampleDocuments('expectations.yaml');
  const samples = fc.constantFrom(...expectations.map((one) => ({ version: 1, expectations: [one] })), {
    version: 1,
    invariants,
  });
  const seen = new Set();
  const ends = fc.property(mutatedYaml(samples), (text) => {
    const assertions = readOrRefuse(() => readExpectations({ name: 'a.yaml', text }));
    if (assertions) withoutHanging(() => runExpectations(engine, assertions));
    seen.add(assertions ? 'ran' : 'refused');
  });
  fc.assert(ends, runs(500));
  expect(seen.size).toBe(2);
});
