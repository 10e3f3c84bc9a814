import { Type, type Static } from 'typebox';
import { IDENTITY_KINDS } from '../../analysis/identities.ts';
import { TOKEN_FAULTS } from '../../engine/request.ts';
import { ANALYSIS_LIMITS } from '../../runtime/analysis/limits.ts';
import { LIMITS } from '../limits.ts';
import { List, OneOf, policyLineFields, Revision, Semantics } from '../schemas/answer.ts';
import {
  checkFields,
  Closed,
  EXAMPLE_PRINCIPAL,
  ONE_PRINCIPAL,
  principalFields,
} from '../schemas/request.ts';

export const Name = Type.String({ maxLength: LIMITS.nameLength });
export const Truncated = Type.Boolean({
  description: `Whether a list was cut short, at ${ANALYSIS_LIMITS.listed} entries.`,
});

const IdentityKind = OneOf(IDENTITY_KINDS);
export const whoFields = { kind: IdentityKind, name: Name };

const identityFields = {
  ...whoFields,
  principal: Type.Object(
    {
      subject: Type.Optional(Type.String()),
      groups: Type.Optional(List(Type.String())),
      anonymous: Type.Optional(Type.Literal(true)),
    },
    { description: 'Stands for this identity on any route.' },
  ),
};

const heldRuleFields = {
  ...policyLineFields,
  holder: Type.String({ description: "The rule's subject." }),
  chain: List(
    Type.Object({ member: Type.String(), role: Type.String(), ...policyLineFields }),
    'The `g` lines from the identity to the rule.',
  ),
};
const HeldRules = List(Type.Object(heldRuleFields));

const Check = Type.Object(checkFields);
const operationFields = { resource: checkFields.resource, action: checkFields.action };
export const Operation = Closed(operationFields, {
  description: 'An action that is `*` or ends in `/*` stands for every action that starts with the rest.',
});
export type Operation = Static<typeof Operation>;

export const Scope = Closed(
  { kind: OneOf(['project', 'other-projects', 'global', 'object']), name: Type.Optional(Name) },
  {
    description:
      'The objects that a cell ranges over: those of a named `project`, those of all projects that the ' +
      'policy does not name, those that belong to no project, or one named `object`.',
  },
);
export type Scope = Static<typeof Scope>;

const Coverage = OneOf(['none', 'some', 'all', 'unknown']);
const cellFields = {
  strict: Coverage,
  argocd: Coverage,
  argocdOnly: Type.Boolean({ description: 'Argo CD allows a request here that strict refuses.' }),
};

const columnFields = {
  scopes: Type.Optional(
    Type.Array(Scope, { maxItems: ANALYSIS_LIMITS.accessRows, description: 'Every scope unless set.' }),
  ),
  operations: Type.Optional(
    Type.Array(Operation, {
      maxItems: ANALYSIS_LIMITS.accessOperations,
      description: 'Every operation unless set.',
    }),
  ),
};

const SYNC = { resource: 'applications', action: 'sync' };
const PAYMENTS = { kind: 'project', name: 'payments' };

export const WhoCanQuestion = Closed(checkFields, { examples: [{ ...SYNC, object: 'payments/api' }] });
export type WhoCanQuestion = Static<typeof WhoCanQuestion>;

export const WhoCanAnswer = Type.Object(
  {
    revision: Revision,
    semantics: Semantics,
    check: Check,
    grantees: List(
      Type.Object({
        ...identityFields,
        allowed: Type.Boolean({ description: "Under the service's semantics." }),
        argocdOnly: Type.Optional(Type.String({ description: 'Why Argo CD allows what strict refuses.' })),
        rules: HeldRules,
      }),
      'Whoever either semantics allows.',
    ),
    onSomeObjects: List(
      Type.Object({
        ...identityFields,
        example: Type.Optional(
          Type.Object(
            {
              object: Type.String(),
              allowed: Type.Boolean({
                description: "Under the service's semantics. If false, only Argo CD allows any.",
              }),
              rule: Type.Optional(Type.Object(policyLineFields)),
            },
            {
              description:
                'Missing where the search could not be finished, so that access has to be assumed.',
            },
          ),
        ),
      }),
      'When the object is a glob: the others whom either semantics allows on some name that it matches.',
    ),
    denied: List(
      Type.Object({ ...identityFields, rules: HeldRules }),
      'Whoever holds a matching deny and is refused.',
    ),
    lookalikeGroups: List(
      Type.String(),
      'Accounts and roles whose access Argo CD would also give to a group of the same name.',
    ),
    truncated: Truncated,
  },
  { description: 'Who may make the request, and by which lines.' },
);
export type WhoCanAnswer = Static<typeof WhoCanAnswer>;

export const PermissionsQuestion = Closed(
  { ...principalFields, ...columnFields },
  { description: ONE_PRINCIPAL, examples: [EXAMPLE_PRINCIPAL] },
);
export type PermissionsQuestion = Static<typeof PermissionsQuestion>;

export const PermissionsAnswer = Type.Object(
  {
    revision: Revision,
    semantics: Semantics,
    subject: Type.String(),
    groups: List(Type.String()),
    rejection: Type.Optional(
      Type.Object(
        { fault: OneOf(TOKEN_FAULTS), detail: Type.String() },
        { description: 'Why the token was not accepted. It then has no access and no rules.' },
      ),
    ),
    access: List(
      Type.Object({
        scopes: List(Scope),
        operations: List(Type.Object({ ...operationFields, ...cellFields })),
      }),
      'What either semantics allows, after denies. Scopes with the same access share an entry.',
    ),
    rules: List(
      Type.Object({
        ...heldRuleFields,
        effect: OneOf(['allow', 'deny']),
        identity: Type.Object({
          kind: OneOf(['subject', 'group', 'default-role', 'everyone']),
          name: Type.String(),
        }),
        project: Type.Optional(Type.String({ description: 'The only AppProject in which the rule counts.' })),
        ignored: Type.Optional(OneOf(['unbound-group', 'broken-project', 'wrong-project'])),
      }),
    ),
    truncated: Truncated,
  },
  { description: 'What the principal may do, and the rules behind that.' },
);
export type PermissionsAnswer = Static<typeof PermissionsAnswer>;

export const AccessMatrixQuestion = Closed(
  {
    rows: Type.Optional(
      Type.Array(Closed(whoFields), {
        maxItems: ANALYSIS_LIMITS.accessRows,
        description: 'Everyone that the policy speaks of unless set.',
      }),
    ),
    kinds: Type.Optional(
      Type.Array(IdentityKind, {
        maxItems: IDENTITY_KINDS.length,
        description: 'Keeps rows of these kinds.',
      }),
    ),
    search: Type.Optional(
      Type.String({ ...Name, description: 'Keeps rows whose name contains this, in any case.' }),
    ),
    offset: Type.Optional(Type.Integer({ minimum: 0, description: 'How many rows to skip.' })),
    limit: Type.Optional(
      Type.Integer({
        minimum: 0,
        maximum: ANALYSIS_LIMITS.accessRows,
        description: `The most rows to give: 1000 unless set, and fewer where they would pass ${ANALYSIS_LIMITS.accessCells} cells.`,
      }),
    ),
    ...columnFields,
  },
  { examples: [{ kinds: ['group'], scopes: [PAYMENTS], operations: [SYNC] }] },
);
export type AccessMatrixQuestion = Static<typeof AccessMatrixQuestion>;

export const AccessMatrixAnswer = Type.Object(
  {
    revision: Revision,
    semantics: Semantics,
    totalRows: Type.Integer({ description: 'The rows that there are before `offset` and `limit`.' }),
    rows: List(Type.Object(identityFields)),
    operations: List(Operation),
    sections: List(
      Type.Object({ scope: Scope, operations: List(Type.Integer(), 'Positions in `operations`.') }),
    ),
    cells: List(
      Type.String(),
      'For each row, one character a column: the sections in order, and in each its operations.',
    ),
    legend: Type.Record(Type.String(), Type.Object(cellFields), {
      description: 'What each character means.',
    }),
  },
  { description: 'Who may do what, and where.' },
);
export type AccessMatrixAnswer = Static<typeof AccessMatrixAnswer>;

export const CellQuestion = Closed(
  { ...principalFields, scope: Scope, operation: Operation },
  {
    description: ONE_PRINCIPAL,
    examples: [{ ...EXAMPLE_PRINCIPAL, scope: PAYMENTS, operation: { ...SYNC, action: 'delete' } }],
  },
);
export type CellQuestion = Static<typeof CellQuestion>;

export const CellAnswer = Type.Object(
  {
    revision: Revision,
    semantics: Semantics,
    ...cellFields,
    witnesses: Type.Object(
      { allowed: Type.Optional(Check), refused: Type.Optional(Check), argocdOnly: Type.Optional(Check) },
      { description: 'A request of each kind that the cell holds. Add the principal and ask /v1/explain.' },
    ),
  },
  { description: 'One cell in detail.' },
);
export type CellAnswer = Static<typeof CellAnswer>;
