import type { ChainLink } from '../../engine/explanation.ts';
import { lineOf } from '../../engine/inquiry.ts';
import type { Binding, PolicyLine } from '../../policy/model.ts';

/** A `p` line, with the `g` lines that lead to it from whoever holds it. */
export interface HeldRule extends PolicyLine {
  readonly chain: readonly ChainLink[];
}

export function heldRule(rule: PolicyLine, chain: readonly Binding[]): HeldRule {
  return {
    ...lineOf(rule),
    chain: chain.map((binding) => ({ ...lineOf(binding), member: binding.member, role: binding.role })),
  };
}
