import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { namespaceNamed } from '../../support/kubernetes.ts';
import type { Cluster } from './cluster.ts';
import { requireProgram } from './programs.ts';

export const CHART = fileURLToPath(new URL('../../../deploy/chart', import.meta.url));

/** Runs helm as the cluster's administrator, and gives its standard output and error. */
export function helm(
  cluster: Cluster,
  args: readonly string[],
  values: object = {},
): Promise<{ stdout: string; stderr: string }> {
  const env = { HOME: join(cluster.folder, 'home'), KUBECONFIG: cluster.kubeconfig() };
  const sets = Object.entries(values).map(([key, value]) => `--set-json=${key}=${JSON.stringify(value)}`);
  return promisify(execFile)(requireProgram('helm'), [...args, ...sets], { env });
}

/** Installs the chart in a new namespace, and gives a token that has the chart's Role and no more. */
export async function installChart(cluster: Cluster, namespace: string): Promise<string> {
  await cluster.apply(namespaceNamed(namespace));
  await helm(cluster, ['install', 'rbacd', CHART, '--namespace', namespace]);
  return cluster.tokenFor(namespace, 'rbacd');
}
