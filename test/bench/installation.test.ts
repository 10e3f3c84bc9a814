import { describe, expect, it } from 'vitest';
import { generateInstallation } from '../../bench/installation.ts';
import { coldRequests, distinctRequests } from '../../bench/workload.ts';
import { compile, loadPolicy } from '../../src/index.ts';

function answers(installation, requests) {
  const engine = compile(loadPolicy(installation.sources));
  return requests.map((request) => engine.decide(request));
}

describe.each([100, 2000])('a generated installation of %i rules', (rules) => {
  const installation = generateInstallation({ rules });
  const requests = distinctRequests(installation, 3000);

  it('has that many rules, and a sound AppProject for each ten', () => {
    const text = installation.sources.map((source) => source.text).join('');
    expect(text.match(/\bp, /g)).toHaveLength(rules);
    const projects = [...loadPolicy(installation.sources).projects.values()];
    expect(projects.filter(({ problems }) => problems.length === 0)).toHaveLength(rules / 10);
  });

  it('depends only on its seed', () => {
    expect(generateInstallation({ rules }).sources).toEqual(installation.sources);
    expect(generateInstallation({ rules, seed: 9 }).sources).not.toEqual(installation.sources);
  });

  it('allows about half of the requests, and refuses some by a deny', () => {
    const decisions = answers(installation, requests);
    const share = decisions.filter(({ allowed }) => allowed).length / requests.length;
    expect(Math.abs(share - 0.5)).toBeLessThan(0.15);
    expect(decisions.map(({ reason }) => reason)).toContain('deny-rule');
  });

  it('means the same in regex mode', () => {
    const allowed = (written) => answers(written, requests).map((decision) => decision.allowed);
    expect(allowed(generateInstallation({ rules, mode: 'regex' }))).toEqual(allowed(installation));
  });

  it('gives users 4 to 70 groups, and never repeats a cold caller', () => {
    const cold = [...coldRequests(installation, 1000, 1), ...coldRequests(installation, 1000, 2)];
    const sizes = cold.map(({ groups }) => groups.length);
    expect([Math.min(...sizes), Math.max(...sizes)]).toEqual([4, 70]);
    expect(new Set(cold.map(({ subject }) => subject)).size).toBe(cold.length);
  });
});
