import { Type } from 'typebox';
import type { RouteModule } from '../service.ts';

const schema = {
  operationId: 'metrics',
  tags: ['Monitoring'],
  summary: 'Prometheus metrics',
  response: {
    200: { description: "Prometheus's text format.", content: { 'text/plain': { schema: Type.String() } } },
  },
};

export const metricsRoute: RouteModule = (app, { telemetry: { registry } }) => {
  app.get('/metrics', { schema, config: { open: true } }, async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );
};
