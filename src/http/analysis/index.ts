import type { RouteModule } from '../service.ts';
import { accessRoutes } from './access-routes.ts';
import { policyContentRoutes } from './policy-routes.ts';
import { reviewRoutes } from './review-routes.ts';
import { statsRoute } from './stats-route.ts';

export const ANALYSIS_ROUTES: readonly RouteModule[] = [
  policyContentRoutes,
  statsRoute,
  accessRoutes,
  reviewRoutes,
];
