import { badAnswer } from './error.ts';
import { Merger } from './merger.ts';
import { isObject, toJson, Transport } from './transport.ts';
import type { Client, ClientOptions, FilterAnswer, OperationsAnswer } from './types.ts';

export { RbacdError } from './error.ts';
export type * from './types.ts';

export function createClient(options: ClientOptions): Client {
  const transport = new Transport(options);
  const merger = new Merger(transport);
  return {
    can: async (request) => (await merger.check(request)).allowed,
    check: (request) => merger.check(request),

    async filter(question) {
      const asked = new Set<unknown>(question.objects);
      const answer = await transport.post('/v1/filter', toJson(question));
      if (!isListOf(answer.allowed, (object) => asked.has(object)))
        throw badAnswer('is not a list of the objects');
      return answer as unknown as FilterAnswer;
    },

    async operations(question) {
      const count = question.applications?.length;
      const answer = await transport.post('/v1/operations', toJson(question));
      const { results, disabled } = answer;
      if (!isListOf(results, isOperationsResult) || results.length !== count || !isListOf(disabled, isText)) {
        throw badAnswer(`does not list the operations on ${count} applications`);
      }
      return answer as unknown as OperationsAnswer;
    },
  };
}

function isListOf(value: unknown, fits: (item: unknown) => boolean): value is unknown[] {
  return Array.isArray(value) && value.every(fits);
}

function isText(value: unknown): boolean {
  return typeof value === 'string';
}

function isOperationsResult(result: unknown): boolean {
  return isObject(result) && isText(result.object) && isListOf(result.allowed, isText);
}
