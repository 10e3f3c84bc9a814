import type { Policy, Project } from '../policy/model.ts';
import type { ClauseIndex } from './clause-index.ts';
import type { PatternTable } from './clauses.ts';
import type { Edge, Names } from './names.ts';
import type { Shelf } from './shelf.ts';

export interface CompiledProject {
  readonly project: Project;
  readonly broken: boolean;
  readonly index: ClauseIndex;
  readonly edges: Shelf<Edge>;
}

/** Everything worked out once per revision. */
export interface Tables {
  readonly policy: Policy;
  readonly names: Names;
  readonly patterns: PatternTable;
  readonly index: ClauseIndex;
  readonly projects: ReadonlyMap<string, CompiledProject>;
  /** The most `g` edges that one request can involve. */
  readonly mostEdges: number;
  /** The default role is written as "no access by default", so its denies cancel only its own allows. */
  readonly defaultRoleIsLockout: boolean;
}
