import { type Chain, walkChains } from '../../engine/chains.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Caller, Principal } from '../../engine/request.ts';
import { projectOfToken } from '../../policy/catalogue.ts';
import type { Project } from '../../policy/model.ts';
import { holdingsOf } from './holdings.ts';

export type HeldNames = ReadonlyMap<string, Chain>;

/** The names whose rules these names hold, on the global `g` lines and a project's. */
export function namesHeldBy(engine: Engine, starts: readonly string[], project?: Project): HeldNames {
  const { names } = engine.tables;
  const inProject = project && holdingsOf(engine).in(project).bindingsOf;
  return walkChains(starts, (name) => names.globalBindingsOf(name).concat(inProject?.get(name) ?? []));
}

/** The names that every caller is judged under. */
export function baselineNames({ policy: { settings } }: Engine): string[] {
  return settings.defaultRole === '' ? [''] : ['', settings.defaultRole];
}

/** A principal, with the names whose rules could bear on its answers. Too many names cost time, not truth. */
export class Holder {
  readonly caller: Caller;
  /** Its subject and groups, as far as the policy knows them. */
  readonly ownNames: readonly string[];
  readonly isToken: boolean;
  /** Strict may refuse it for what it is: anonymous, disabled, or in a group named like an account. */
  readonly isSuspect: boolean;
  readonly #engine: Engine;
  readonly #held = new Map<Project | undefined, HeldNames>();
  readonly #heldByEach = new Map<Project | undefined, HeldNames[]>();

  constructor(engine: Engine, principal: Principal) {
    const { names } = engine.tables;
    const { subject, groups } = (this.caller = engine.caller(principal));
    this.#engine = engine;
    this.ownNames = [subject, ...groups].filter((name) => names.find(name) !== undefined);
    this.isToken = projectOfToken(subject) !== undefined;
    this.isSuspect =
      subject === '' ||
      engine.policy.settings.accounts.get(subject)?.enabled === false ||
      groups.some((group) => names.isReserved(group));
  }

  heldIn(project: Project | undefined): HeldNames {
    let held = this.#held.get(project);
    if (held === undefined) {
      held = namesHeldBy(this.#engine, [...baselineNames(this.#engine), ...this.ownNames], project);
      this.#held.set(project, held);
    }
    return held;
  }

  /** The same for each identity alone: the empty subject, the default role if there is one, then its own. */
  heldByEachIn(project: Project | undefined): readonly HeldNames[] {
    let held = this.#heldByEach.get(project);
    if (held === undefined) {
      const starts = [...baselineNames(this.#engine), ...this.ownNames];
      this.#heldByEach.set(
        project,
        (held = starts.map((name) => namesHeldBy(this.#engine, [name], project))),
      );
    }
    return held;
  }
}
