import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { startServe } from '../support/cli.ts';
import { EXAMPLES } from '../support/scratch.ts';
import { DEV, sync } from '../support/service.ts';

it('exports metrics that pass "promtool check metrics"', async ({ skip }) => {
  const missing = spawnSync('promtool', ['--version']).error !== undefined;
  skip(missing && process.env.CI !== 'true', "promtool is not installed; it comes with Debian's prometheus");
  const { http } = await startServe(['--policy', EXAMPLES]);
  await http
    .post('/v1/enforce/batch')
    .send({ ...DEV, requests: [sync('payments/api')] })
    .expect(200);
  const { text } = await http.get('/metrics');
  expect(text).toContain('process_resident_memory_bytes');
  const result = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' });
  expect(result).toMatchObject({ status: 0, stderr: '' });
});
