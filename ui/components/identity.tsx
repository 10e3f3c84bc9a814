import type { VNode } from 'preact';
import type { Who } from '../../src/analysis/prover/prover.ts';
import { oneLine } from './text.ts';

export const KIND_LABELS: Readonly<Record<Who['kind'], string>> = {
  everyone: 'signed in',
  anonymous: 'signed out',
  group: 'group',
  user: 'user',
  account: 'account',
  role: 'role',
  'project-role': 'project role',
};

/** A name with its kind, since a group and an account can share a name. */
export function IdentityName({ kind, name }: Who): VNode {
  return (
    <span class="identity">
      <bdi>{oneLine(name)}</bdi> <span class="kind">{KIND_LABELS[kind]}</span>
    </span>
  );
}
