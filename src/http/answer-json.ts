import { REASONS, type Decision } from '../engine/request.ts';

/** There are only a few dozen possible answers, so their JSON is written once. */
const ANSWERS = new Map(
  REASONS.map((reason) => {
    const members = (fields: object): string => JSON.stringify(fields).slice(1, -1);
    return [
      reason,
      {
        allowed: members({ allowed: true, reason }),
        allowedButNotByStrict: members({ allowed: true, reason, strictRefuses: true }),
        refused: members({ allowed: false, reason }),
        refusedOnlyByStrict: members({ allowed: false, reason, argocdAllows: true }),
      },
    ];
  }),
);

/** A decision as the members of a JSON object, without the braces. */
export function answerMembers(decision: Decision): string {
  const answers = ANSWERS.get(decision.reason)!;
  if (decision.allowed) return decision.strictRefuses ? answers.allowedButNotByStrict : answers.allowed;
  return decision.argocdAllows ? answers.refusedOnlyByStrict : answers.refused;
}
