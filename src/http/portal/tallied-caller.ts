import { TOKEN_FAULTS, type Caller, type Decision } from '../../engine/request.ts';
import type { Tally } from '../../telemetry/decision-recorder.ts';

/** The reasons that refuse a principal whatever it asks. */
export const PRINCIPAL_FAULTS = [...TOKEN_FAULTS, 'anonymous-disabled', 'account-disabled'] as const;
export type PrincipalFault = (typeof PRINCIPAL_FAULTS)[number];

function principalFaultOf(decision: Decision | undefined): PrincipalFault | undefined {
  return PRINCIPAL_FAULTS.find((fault) => fault === decision?.reason);
}

/** One caller's recorded decisions, for answers that are lists and so have no place for each reason. */
export class TalliedCaller {
  readonly #caller: Caller;
  readonly #tally: Tally;
  #latest: Decision | undefined;

  constructor(caller: Caller, tally: Tally) {
    this.#caller = caller;
    this.#tally = tally;
  }

  decide(resource: string, action: string, object: string): Decision {
    return (this.#latest = this.#tally.decide(this.#caller, resource, action, object));
  }

  /** Why nothing was allowed, when the cause is the principal and not the rules. */
  get fault(): PrincipalFault | undefined {
    return principalFaultOf(this.#latest);
  }
}
