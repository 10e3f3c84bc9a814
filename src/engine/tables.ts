import type { Policy } from '../policy/model.ts';
import type { ClauseIndex } from './clause-index.ts';
import type { ClauseList } from './clause-list.ts';
import type { PatternTable } from './clauses.ts';
import type { Names } from './names.ts';
import type { ProjectTable } from './projects.ts';
import type { Shelves } from './shelves.ts';

/** Everything worked out once per revision. */
export interface Tables {
  readonly policy: Policy;
  readonly names: Names;
  readonly patterns: PatternTable;
  readonly list: ClauseList;
  readonly shelves: Shelves;
  readonly index: ClauseIndex;
  /** The place of the global clauses in the index. */
  readonly globalClauses: number;
  readonly projects: ProjectTable;
  /** The most `g` edges that one request can involve. */
  readonly mostEdges: number;
  /** The default role is written as "no access by default", so its denies cancel only its own allows. */
  readonly defaultRoleIsLockout: boolean;
}
