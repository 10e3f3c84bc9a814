import type { Engine } from '../../engine/engine.ts';
import { RESOURCES } from '../../policy/catalogue.ts';
import { quote } from '../../policy/problem.ts';
import { glob, mayShare, type Region } from '../prover/region.ts';

const FINE_GRAINED = glob('{action,update,delete}/*');
const HAS_SLASH = glob('*/*');

/** Finds the slips that make a refusal pass whatever the policy says of the request that was meant. */
export function slipFinder({ tables }: Engine): (region: Region) => string[] {
  const { verbs } = tables.list;
  // A policy may have resources and actions of its own, for the services behind forward-auth.
  const ownResources = new Set(verbs.flatMap(({ resource }) => resource.literal ?? []));
  const ownActions = new Set(verbs.map(({ resource, action }) => `${resource.literal} ${action.literal}`));

  return ({ resource, action, object }) => {
    const name = resource.literal;
    if (name === undefined) return [];
    const kind = RESOURCES.get(name);
    if (kind === undefined)
      return ownResources.has(name) ? [] : [`Argo CD has no resource ${quote(name)}, and no rule names it.`];
    const slips: string[] = [];
    const isAction =
      kind.actions.some((known) => action.matches(known)) ||
      (name === 'applications' && mayShare(action, FINE_GRAINED)) ||
      (action.literal !== undefined && ownActions.has(`${name} ${action.literal}`));
    if (!isAction)
      slips.push(`Argo CD has no action ${quote(action.source)} on ${name}, and no rule names it.`);
    if (kind.form === 'application' && !mayShare(object, HAS_SLASH))
      slips.push(`An object of ${name} is written project/name, which ${quote(object.source)} is not.`);
    return slips;
  };
}
