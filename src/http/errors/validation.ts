import type { FastifySchemaValidationError, FastifyServerOptions } from 'fastify';
import { badField, type HttpProblem } from './problem.ts';

export const validationOptions = {
  ajv: {
    customOptions: {
      // Fastify would turn ["admin"] into "admin" and drop a misspelt "group" without a word.
      coerceTypes: false,
      removeAdditional: false,
      // Lengths in UTF-16 code units: counting code points would walk every name in a batch.
      unicode: false,
      // Ajv would warn that `unicode` is deprecated.
      logger: false,
    },
  },
  // Ajv stops at the first fault.
  schemaErrorFormatter: ([fault]) => describeFault(fault!),
} satisfies FastifyServerOptions;

function describeFault({
  keyword,
  instancePath,
  params,
  message,
}: FastifySchemaValidationError): HttpProblem {
  const path = instancePath
    .split('/')
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  switch (keyword) {
    case 'required':
      return badField('missing-field', [...path, String(params.missingProperty)], 'is required.');
    case 'additionalProperties':
      return badField(
        'unknown-field',
        [...path, String(params.additionalProperty)],
        'is not a known field. Check its spelling against /docs.',
      );
    case 'maxLength':
      return badField('over-limit', path, `is longer than the limit of ${String(params.limit)} characters.`);
    case 'maxItems':
      return badField('over-limit', path, `has more than the limit of ${String(params.limit)} items.`);
    case 'type':
      return badField('invalid-field', path, `must be a JSON ${String(params.type)}.`);
    case 'const':
      return badField('invalid-field', path, `must be ${JSON.stringify(params.allowedValue)}.`);
    case 'enum':
      return badField('invalid-field', path, `must be one of ${JSON.stringify(params.allowedValues)}.`);
    default:
      return badField('invalid-field', path, `${message ?? 'is not valid'}.`);
  }
}
