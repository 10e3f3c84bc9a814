import { Type, type TSchema, type TUnsafe, type Static } from 'typebox';
import { REASONS } from '../../engine/request.ts';

/** An array that a route may fill from the engine's read-only lists. */
export function List<Item extends TSchema>(
  item: Item,
  description?: string,
): TUnsafe<readonly Static<Item>[]> {
  return Type.Unsafe(Type.Array(item, description === undefined ? {} : { description }));
}

export function OneOf<const Value extends string>(values: readonly Value[]): TUnsafe<Value> {
  return Type.Unsafe({ type: 'string', enum: values });
}

export const Revision = Type.String({
  description: "A hash of the policy's content, so replicas agree on it.",
});

export const EXAMPLE_REVISION = '8ff92095d0b59a9b';

export const Semantics = OneOf(['strict', 'argocd']);

export const answerFields = {
  allowed: Type.Boolean(),
  reason: OneOf(REASONS),
  argocdAllows: Type.Optional(
    Type.Boolean({ description: 'Present, and true, when strict refuses what Argo CD would allow.' }),
  ),
  strictRefuses: Type.Optional(
    Type.Boolean({
      description: 'Present, and true, when `argocd` semantics allows what strict would refuse.',
    }),
  ),
};

export const policyLineFields = { file: Type.String(), line: Type.Integer(), text: Type.String() };

export const Chain = List(
  Type.Object({ member: Type.String(), role: Type.String(), ...policyLineFields }),
  'The `g` lines from the identity to the rule.',
);
