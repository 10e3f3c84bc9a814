// The limit for any Fastify service: it parses and validates the same bodies as rbacd, and decides nothing.
import Fastify from 'fastify';

const name = { type: 'string', maxLength: 4096 };
const text = { type: 'string' };
const object = (properties, required = []) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const fields = {
  subject: name,
  groups: { type: 'array', items: name, maxItems: 1000 },
  resource: name,
  action: name,
  object: name,
};
const result = { allowed: { type: 'boolean' }, reason: text };

const revision = '0123456789abcdef';
const refusal = { allowed: false, reason: 'no-matching-rule' };
const answer = { ...refusal, revision };

// Counting a string's length by code point would be work that a tuned service can leave out.
const app = Fastify({
  bodyLimit: 2 ** 24,
  ajv: { customOptions: { coerceTypes: false, removeAdditional: false, unicode: false, logger: false } },
});

app.post(
  '/v1/enforce',
  {
    schema: {
      body: object(fields, ['resource', 'action', 'object']),
      response: { 200: object({ ...result, revision: text }) },
    },
  },
  () => answer,
);
app.post(
  '/v1/enforce/batch',
  {
    schema: {
      body: object({ ...fields, requests: { type: 'array', items: object(fields, ['object']) } }, [
        'requests',
      ]),
      response: { 200: object({ revision: text, results: { type: 'array', items: object(result) } }) },
    },
  },
  ({ body }) => ({ revision, results: body.requests.map(() => refusal) }),
);
app.get('/*', (_request, reply) => void reply.send());

await app.listen({ host: '127.0.0.1', port: Number(process.argv[2]) });
