import { snapshotOf, type RouteModule } from '../service.ts';
import { analystOf } from './analyst.ts';
import {
  CatalogueAnswer,
  CatalogueQuestion,
  SourceAnswer,
  SourceQuestion,
  SourcesAnswer,
} from './schemas/policy.ts';

const tags = ['Policy'];

const SOURCES = {
  operationId: 'policySources',
  tags,
  summary: 'List the editable sources of the policy in service',
  response: { 200: SourcesAnswer },
};
const SOURCE = {
  operationId: 'policySource',
  tags,
  summary: "Give one editable source's text",
  querystring: SourceQuestion,
  response: { 200: SourceAnswer },
};
const CATALOGUE = {
  operationId: 'catalogue',
  tags,
  summary: 'List the names that the policy in service knows',
  querystring: CatalogueQuestion,
  response: { 200: CatalogueAnswer },
};

export const policyContentRoutes: RouteModule = (app, service) => {
  const analyst = analystOf(app, service);
  app.get('/v1/policy/sources', { schema: SOURCES }, (request, reply) => {
    const question = { kind: 'sources' } as const;
    return analyst.answer<SourcesAnswer>(request, reply, { snapshot: snapshotOf(service), question });
  });
  app.get('/v1/policy/source', { schema: SOURCE }, (request, reply) => {
    const question = { kind: 'source', name: request.query.name } as const;
    return analyst.answer<SourceAnswer>(request, reply, { snapshot: snapshotOf(service), question });
  });
  app.get('/v1/catalogue', { schema: CATALOGUE }, (request, reply) => {
    const question = { kind: 'catalogue', search: request.query.search } as const;
    return analyst.answer<CatalogueAnswer>(request, reply, { snapshot: snapshotOf(service), question });
  });
};
