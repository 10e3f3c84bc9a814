import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { StatsAnswer } from '../../../src/http/analysis/schemas.ts';
import { poll } from '../../api/poll.ts';
import { api } from '../../api/routes.ts';
import { Notice } from '../../components/states.tsx';
import { counted, numberText, oneLine } from '../../components/text.ts';
import { Chart, type Series, WINDOW_MS } from './chart.tsx';
import { type Interval, intervalBetween } from './traffic.ts';

const PAUSE_MS = 1000;

const RATES: readonly Series[] = [
  { key: 'allowedPerSecond', label: 'Allowed', tone: 'allow' },
  { key: 'refusedPerSecond', label: 'Refused', tone: 'deny dashed' },
];
const LATENCIES: readonly Series[] = [
  { key: 'p50', label: 'p50', tone: 'info' },
  { key: 'p95', label: 'p95', tone: 'warn dashed' },
  { key: 'p99', label: 'p99', tone: 'deny dotted' },
];

const rounded = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3, notation: 'compact' });
const rateText = (rate: number): string => `${rounded.format(rate)}/s`;

function secondsText(seconds: number): string {
  const [scale, unit] = seconds < 1e-3 ? [1e6, 'µs'] : seconds < 1 ? [1e3, 'ms'] : [1, 's'];
  return `${rounded.format(seconds * scale)} ${unit}`;
}

interface Traffic {
  readonly intervals: readonly Interval[];
  readonly totals?: StatsAnswer;
  readonly error?: Error;
}

function useTraffic(): Traffic {
  const [traffic, setTraffic] = useState<Traffic>({ intervals: [] });
  useEffect(() => {
    // Behind a load balancer the readings come from several replicas, each with totals of its own.
    const readings = new Map<string, StatsAnswer>();
    return poll(PAUSE_MS, async (signal) => {
      try {
        const totals = await api.stats({}, signal);
        const now = Date.now();
        const interval = intervalBetween(readings.get(totals.startedAt) ?? totals, totals, now);
        readings.set(totals.startedAt, totals);
        setTraffic(({ intervals }) => ({
          totals,
          intervals: intervals.filter(({ at }) => now - at <= WINDOW_MS).concat(interval ?? []),
        }));
      } catch (error) {
        setTraffic((last) => ({ ...last, error: error as Error }));
      }
    });
  }, []);
  return traffic;
}

export function TrafficCharts(): VNode {
  const { intervals, totals, error } = useTraffic();
  return (
    <>
      {error && (
        <Notice tone="warn" title="The charts have stopped.">
          {oneLine(error.message)}
        </Notice>
      )}
      <div class="halves">
        <Chart title="Decision rate" series={RATES} intervals={intervals} format={rateText} idleTop={10} />
        <Chart
          title="Decision latency"
          series={LATENCIES}
          intervals={intervals}
          format={secondsText}
          idleTop={1e-4}
        />
      </div>
      <p class="hint totals">
        {totals &&
          `Since it started, this replica has allowed ${counted(totals.decisions.allowed, 'request')} and refused ` +
            `${numberText(totals.decisions.refused)}. Strict and Argo CD differed on ${numberText(totals.decisions.argocdOnly)}. `}
        The console's own questions are not counted.
      </p>
    </>
  );
}
