import { ANALYSIS_ROUTES } from '../analysis/index.ts';
import { consoleRoutes } from '../console/index.ts';
import { FORWARD_AUTH_ROUTES } from '../forward-auth/index.ts';
import { PORTAL_ROUTES } from '../portal/index.ts';
import type { RouteModule } from '../service.ts';
import { batchRoute } from './batch.ts';
import { docsRoutes } from './docs.ts';
import { enforceRoute } from './enforce.ts';
import { explainRoute } from './explain.ts';
import { matrixRoute } from './matrix.ts';
import { metricsRoute } from './metrics.ts';
import { policyRoute } from './policy.ts';
import { probeRoutes } from './probes.ts';

/** In the order that /docs lists them. */
export const ROUTE_MODULES: readonly RouteModule[] = [
  enforceRoute,
  batchRoute,
  matrixRoute,
  explainRoute,
  ...PORTAL_ROUTES,
  ...FORWARD_AUTH_ROUTES,
  policyRoute,
  ...ANALYSIS_ROUTES,
  probeRoutes,
  metricsRoute,
  docsRoutes,
  consoleRoutes,
];
