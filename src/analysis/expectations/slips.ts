import type { Engine } from '../../engine/engine.ts';
import { RESOURCES } from '../../policy/catalogue.ts';
import { groupBy } from '../../policy/group-by.ts';
import { quote } from '../../policy/problem.ts';
import { glob, mayShare, type Region } from '../prover/region.ts';
import type { Assertion } from './model.ts';

const FINE_GRAINED = glob('{action,update,delete}/*');
const HAS_SLASH = glob('*/*');

const itemOf = ({ file, line }: Assertion): string => `${line} ${file}`;

/** Finds the slips that would make a refusal pass whatever the policy says of the request that was meant. */
export class Slips {
  // A policy may have resources and actions of its own, for the services behind forward-auth.
  readonly #ownActions: ReadonlyMap<string | undefined, readonly Pick<Region, 'action'>[]>;
  /** The actions that some resource of the same item has: two lists need not fit in every combination. */
  readonly #fitting = new Set<string>();

  constructor({ tables }: Engine, assertions: readonly Assertion[], regions: readonly Region[]) {
    this.#ownActions = groupBy(tables.list.verbs, ({ resource }) => resource.literal);
    for (const [index, assertion] of assertions.entries())
      if (this.#hasAction(regions[index]!))
        this.#fitting.add(`${itemOf(assertion)} ${assertion.globs.action}`);
  }

  in(assertion: Assertion, region: Region): string | undefined {
    const { resource, action, object } = region;
    const name = resource.literal;
    if (name === undefined) return undefined;
    if (!RESOURCES.has(name) && !this.#ownActions.has(name))
      return `Argo CD has no resource ${quote(name)}, and no rule names it.`;
    if (!this.#fitting.has(`${itemOf(assertion)} ${action.source}`))
      return `Argo CD has no action ${quote(action.source)} on ${name}, and no rule names it.`;
    if (RESOURCES.get(name)?.form === 'application' && !mayShare(object, HAS_SLASH))
      return `An object of ${name} is written project/name, which ${quote(object.source)} is not.`;
    return undefined;
  }

  #hasAction({ resource: { literal: name }, action }: Region): boolean {
    const kind = RESOURCES.get(name ?? '');
    if (kind === undefined || kind.actions.some((known) => action.matches(known))) return true;
    if (name === 'applications' && mayShare(action, FINE_GRAINED)) return true;
    const own = this.#ownActions.get(name) ?? [];
    return own.some(({ action: { literal } }) => literal !== undefined && action.matches(literal));
  }
}
