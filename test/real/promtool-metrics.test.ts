import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { startServe } from '../support/cli.ts';
import { EXAMPLES } from '../support/scratch.ts';
import { DEV, sync } from '../support/service.ts';
import { programOrSkip } from './support/programs.ts';

const promtool = programOrSkip('promtool');

it.skipIf(!promtool)('exports metrics that pass "promtool check metrics"', async () => {
  const { http } = await startServe(['--policy', EXAMPLES]);
  await http
    .post('/v1/enforce/batch')
    .send({ ...DEV, requests: [sync('payments/api')] })
    .expect(200);
  const { text } = await http.get('/metrics');
  expect(text).toContain('process_resident_memory_bytes');
  const result = spawnSync(promtool, ['check', 'metrics'], { input: text, encoding: 'utf8' });
  expect(result).toMatchObject({ status: 0, stderr: '' });
});
