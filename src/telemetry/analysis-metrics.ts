import { Counter, Gauge, type Registry } from 'prom-client';
import { addPolledGauge } from './instruments.ts';

interface ObservedRunner {
  readonly waitingJobs: number;
  readonly workerPid: number | undefined;
}

interface ObservedLint {
  readonly state: string;
  readonly counts?: Readonly<Record<string, number>>;
}

const LINT_STATES = ['pending', 'done', 'failed'];
const RESULTS = ['answered', 'refused', 'busy', 'timeout', 'out-of-memory', 'failed'];

function addLintMetrics(registry: Registry, lint: () => ObservedLint): void {
  new Gauge({
    name: 'rbacd_policy_lint_findings',
    help: 'Lint findings of the revision in service. It has no series until its lint is done.',
    labelNames: ['severity'],
    registers: [registry],
    collect() {
      this.reset();
      for (const [severity, count] of Object.entries(lint().counts ?? {})) this.set({ severity }, count);
    },
  });
  new Gauge({
    name: 'rbacd_policy_lint_state',
    help: '1 for the state that the lint of the revision in service is in, and 0 for the others.',
    labelNames: ['state'],
    registers: [registry],
    collect() {
      for (const state of LINT_STATES) this.set({ state }, Number(state === lint().state));
    },
  });
}

export class AnalysisMetrics {
  readonly #jobs: Counter;

  constructor(registry: Registry, runner: ObservedRunner, lint: () => ObservedLint) {
    addLintMetrics(registry, lint);
    this.#jobs = new Counter({
      name: 'rbacd_analysis_jobs_total',
      help: 'Calls that needed the analysis worker, by how they ended.',
      labelNames: ['result'],
      registers: [registry],
    });
    for (const result of RESULTS) this.#jobs.inc({ result }, 0);
    const waiting = (): number => runner.waitingJobs;
    addPolledGauge(
      registry,
      'rbacd_analysis_waiting_jobs',
      'Jobs that wait for the analysis worker.',
      waiting,
    );
    const running = (): number => Number(runner.workerPid !== undefined);
    addPolledGauge(
      registry,
      'rbacd_analysis_worker_running',
      '1 while there is an analysis worker.',
      running,
    );
  }

  count(result: string): void {
    this.#jobs.inc({ result });
  }
}
