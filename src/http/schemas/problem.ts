import { Type, type Static } from 'typebox';

export const ProblemDocument = Type.Object(
  {
    type: Type.String(),
    title: Type.String(),
    status: Type.Integer(),
    code: Type.String({ description: 'Stable. Branch on this, never on the wording.' }),
    detail: Type.String(),
    field: Type.Optional(Type.String({ description: 'The field at fault, such as `requests[3].action`.' })),
    index: Type.Optional(Type.Integer({ description: 'The position of the item at fault, from 0.' })),
  },
  { description: 'An RFC 9457 problem document.' },
);
export type ProblemDocument = Static<typeof ProblemDocument>;

/** A fault in a policy. */
export const PolicyProblem = Type.Object({
  code: Type.String(),
  message: Type.String(),
  fix: Type.String(),
  file: Type.Optional(Type.String()),
  line: Type.Optional(Type.Integer()),
});
